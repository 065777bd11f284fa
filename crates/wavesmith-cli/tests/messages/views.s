// run: -E -D N=2
// run: --listing -D N=2
start:
.rept N
    .long 0x11223344, N
.endr
.fill 9, 4, 1
