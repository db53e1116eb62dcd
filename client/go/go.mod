module opforge

go 1.19
