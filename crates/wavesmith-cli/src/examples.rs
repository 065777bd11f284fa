//! The examples that `--help` and the man page show. A test runs each one.

pub const ALL: &str = "\
Examples:
  wavesmith as kernel.s -o kernel.co    a code object that ROCm loads
  wavesmith check kernel.s              missing waits and hazards
  wavesmith dis kernel.co               source to edit and assemble again
  wavesmith help as                     one command's flags and examples";

pub const AS: &str = "\
Examples:
  wavesmith as kernel.s -o kernel.co          a code object that ROCm loads
  wavesmith as -c --target gfx900 kernel.s    a relocatable object, kernel.o
  wavesmith as -I inc -D TILE=64 kernel.s     with includes and a symbol
  wavesmith as @kernels.txt --out-dir build   many kernels, on all cores";

pub const LINK: &str = "\
Examples:
  wavesmith link a.o b.o -o library.co            one code object
  wavesmith link a.o --no-undefined -o a.co       with every symbol defined";

pub const DIS: &str = "\
Examples:
  wavesmith dis kernel.co -o edit.s                source that assembles back
  wavesmith dis kernel.co --kernel vector_add      one kernel and what it uses
  wavesmith dis --raw --target gfx900 code.bin     bare instruction bytes";

pub const INFO: &str = "\
Examples:
  wavesmith info kernel.co                  registers, memory and occupancy
  wavesmith info kernel.s                   the same, from source
  wavesmith info kernel.co --arguments      and each kernel's arguments
  wavesmith info all.hipfb --format json    a bundle, for a script to read";

pub const EXTRACT: &str = "\
Examples:
  wavesmith extract all.hipfb -o objects                    every code object
  wavesmith extract all.hipfb -o objects --target gfx900    those of one GPU";

pub const BUNDLE: &str = "\
Examples:
  wavesmith bundle gfx900.co gfx942.co -o all.hipfb    one file for both GPUs
  wavesmith bundle gfx942.co --compress -o one.hipfb   with zstd";

pub const LSP: &str = "\
Examples:
  wavesmith lsp    the command to give your editor

The editor's settings `target`, `includeDirs`, `defines` and `legacy` do what
the flags of `as` do.";

pub const COMPLETIONS: &str = "\
Examples:
  source <(wavesmith completions bash)          in ~/.bashrc
  wavesmith completions zsh > _wavesmith        for a folder in $fpath
  wavesmith completions fish > wavesmith.fish   for ~/.config/fish/completions";

pub const MAN: &str = "\
Examples:
  wavesmith man > wavesmith.1    for ~/.local/share/man/man1";

pub const MC: &str = "\
Examples:
  wavesmith mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj kernel.s -o a.o
  echo s_endpgm | wavesmith mc -arch=amdgcn -mcpu=gfx942 -show-encoding";

pub const CLANG: &str = "\
Examples:
  wavesmith clang -target amdgcn-amd-amdhsa -mcpu=gfx900 kernel.s -o kernel.co";

pub const LLD: &str = "\
Examples:
  wavesmith lld -shared a.o b.o -o library.co";

pub const OBJDUMP: &str = "\
Examples:
  wavesmith objdump -d kernel.co       the code
  wavesmith objdump -htC kernel.co     sections, and symbols with C++ names";

pub const BUNDLER: &str = "\
Examples:
  wavesmith bundler -type=o -list -input=all.hipfb
  wavesmith bundler -type=o -unbundle -input=all.hipfb -targets=hipv4-amdgcn-amd-amdhsa--gfx942 -output=one.co";

pub const OBJCOPY: &str = "\
Examples:
  wavesmith objcopy --dump-section=.text=text.bin kernel.co
  wavesmith objcopy -O binary -j .text kernel.co text.bin";

pub const READELF: &str = "\
Examples:
  wavesmith readelf --notes kernel.co";
