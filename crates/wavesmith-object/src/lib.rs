//! Code objects, their metadata, and linking. Internal to Wavesmith: no stable API.
