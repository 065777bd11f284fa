.long 0x11
inner = 7
