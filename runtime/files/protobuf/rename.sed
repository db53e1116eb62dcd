# Gives protobuf's shared library, and one that uses it, names that no other protobuf in a process
# has: two that share symbols crash. This edits the ELF files' bytes, so each new name is as long as
# the old one. "hNogle" also has the GNU hash of "google" (33 * 'h' + 'N' = 33 * 'g' + 'o'), and so
# has every symbol that contains it: the files' hash tables stay right.
s/google\(8\|_2f\)protobuf/hNogle\1protobuf/g
s/libprotobuf\.so\.[0-9][0-9]/libprotobuf-of.so/g
