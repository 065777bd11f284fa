.include "self.inc"
