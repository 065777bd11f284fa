; Division by a number whose reciprocal and shift are in scalar registers.
.macro .quotient_NUMBER quotient numerator reciprocal shift
    v_mul_hi_u32 v[\quotient], s[\reciprocal], v[\numerator]
    v_add_u32 v[\quotient], v[\quotient], v[\numerator]
    v_lshrrev_b32 v[\quotient], s[\shift], v[\quotient]
.endm

.macro .divide_NUMBER rest quotient numerator reciprocal shift
    .quotient_NUMBER \quotient,\numerator,\reciprocal,\shift
    v_mul_lo_u32 v[\rest], s[\reciprocal+1], v[\quotient]
    v_sub_u32 v[\rest], v[\numerator], v[\rest]
.endm

