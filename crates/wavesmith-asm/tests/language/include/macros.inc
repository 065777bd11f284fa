.macro shared value
  .byte \value
.endm
