exports_files(["opforge_printers.py"])
