// run: -g -dwarf-version=2
// run: -g -dwarf-version=5
# 7 "original.S"
first: s_nop 0
# 20 "dir/header.h" 1

second: s_nop 0
# 9 "original.S" 2
s_endpgm
