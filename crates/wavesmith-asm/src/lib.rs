//! The assembly source language. Internal to Wavesmith: no stable API.
