// run:
// run: --format json
// run: --color always
.macro byte value
    .byte \value
.endm
.rept 3
    byte 100 + 200
.endr
twice:
twice:
