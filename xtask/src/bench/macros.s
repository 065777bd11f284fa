// The inner loop of a matrix product, in the style of hand-written kernels.
// One `tile` is 100 instructions. TILES is defined before this text.
.set accumulators, 0
.set left, 64
.set right, 80
.set address, 96
.set pending, 0

.macro load to, offset=0
    ds_read_b128 v[\to:\to+3], v[address] offset:\offset
    pending = pending + 1
.endm

.macro wait_until left_over
    .if pending > \left_over
        s_waitcnt lgkmcnt(\left_over)
        pending = \left_over
    .else
        s_nop 0
    .endif
.endm

.macro product row, column, buffer
    sum = accumulators + \row * 8 + \column
    .if (\row + \column) % 2
        v_fmac_f32 v[sum], v[left + \buffer * 8 + \row], v[right + \buffer * 8 + \column]
    .else
        v_fma_f32 v[sum], v[left + \buffer * 8 + \row], -v[right + \buffer * 8 + \column], v[sum]
    .endif
.endm

.macro products_of row, buffer
    wait_until 2
    column = 0
    .rept 8
        product \row, column, \buffer
        column = column + 1
    .endr
    .irp part, 0, 4
        load left+(1-\buffer)*8+\part, (step*64+\part*4)&0xfff0
    .endr
    v_add_u32 v[address], 16 * \row, v[address]
.endm

.macro tile buffer
    row = 0
    .rept 8
        products_of row, \buffer
        row = row + 1
    .endr
    s_sub_u32 s4, s4, 1
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 .Lnext\@
    s_barrier
.Lnext\@:
.endm

step = 0
.rept TILES
    buffer = step % 2
    tile buffer
    step = step + 1
.endr
