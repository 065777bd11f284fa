; Rebuild with: wavesmith as -c FILE.s -o FILE.o
; Or with LLVM: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj FILE.s -o FILE.o

	.amdhsa_code_object_version 6
	.amdgcn_target          "amdgcn-amd-amdhsa--gfx900"

	.section                .text, "ax", @progbits
	.p2align                2
	v_mov_b32_e32           v0, v1
	s_endpgm
