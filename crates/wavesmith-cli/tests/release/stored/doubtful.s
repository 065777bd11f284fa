// A warning and a trap.
.warning "look"
.quad 1 << 64
