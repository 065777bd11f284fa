.macro _buffer_load_b32 dst, address, resource, base, mode=, offset=, cache=
	buffer_load_dword \dst \address \resource \base \mode \offset \cache
.endm

.macro .scale value:req, factor
.ifndef unroll
	s_nop 0
.elseif unroll % 2 == 0
	v_mul_lo_u32 v[\value], s[\factor], v[\value]
.else
	v_lshlrev_b32 v[\value], 1, v[\value]
.endif
.endm
