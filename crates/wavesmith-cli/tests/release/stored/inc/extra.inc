.section .included
.long 7
