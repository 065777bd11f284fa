// run:
// run: --deny-warnings
// run: --allow debug-checksums --allow truncated-value
.file 1 "a.c" md5 0x1
.file 2 "b.c"
.loc 1 1 70000
