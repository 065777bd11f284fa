//! The flags of the clang driver, and of the assembler behind it.

use super::flags::Row;
use super::settings::Setting;
use crate::native::limits;
use crate::report::Color;

#[derive(Clone, Copy)]
pub enum Meaning {
    Set(Setting),
    Language,
    NoLink,
    SyntaxOnly,
    /// A spelling that LLVM has dropped.
    OldVersion(u8),
    Output,
    Wave64(bool),
    /// Turns `-g` on as well.
    DwarfVersion,
    /// Passes its value on; with `true`, split at commas.
    ToAssembler(bool),
    ToLinker(bool),
    /// The linker takes the flag itself.
    LinkerFlag,
    /// Passes its value on, to follow all other flags.
    ToBackEnd,
    Verbose,
    Version,
    Help,
}

use Meaning::Set;

const ASSEMBLES_ONLY: Meaning = Set(Setting::Unsupported("Wavesmith only assembles and links"));
const CHANGES_OUTPUT: Meaning = Set(Setting::Unsupported("it would change the output"));

pub const DRIVER: &[Row<Meaning>] = &[
    ("x* language=", Meaning::Language),
    ("c", Meaning::NoLink),
    ("fsyntax-only", Meaning::SyntaxOnly),
    ("o* output=", Meaning::Output),
    ("target=", Set(Setting::Triple)),
    ("mcpu= march=", Set(Setting::Processor)),
    ("mcode-object-version=", Set(Setting::CodeObjectVersion)),
    ("mno-code-object-v3", Meaning::OldVersion(2)),
    ("mcode-object-v3", Meaning::OldVersion(3)),
    ("mwavefrontsize64", Meaning::Wave64(true)),
    ("mno-wavefrontsize64", Meaning::Wave64(false)),
    ("mcumode", Set(Setting::Feature("cumode", true))),
    ("mno-cumode", Set(Setting::Feature("cumode", false))),
    ("mtgsplit", Set(Setting::Feature("tgsplit", true))),
    ("mno-tgsplit", Set(Setting::Feature("tgsplit", false))),
    ("I* include-directory=", Set(Setting::Include)),
    (
        "g g1 g2 g3 ggdb ggdb1 ggdb2 ggdb3 gdwarf gmlt gline-tables-only",
        Set(Setting::DebugInfo(true)),
    ),
    ("g0 ggdb0", Set(Setting::DebugInfo(false))),
    ("gdwarf-?", Meaning::DwarfVersion),
    ("fdebug-default-version=", Set(Setting::DwarfVersion)),
    (
        "fdebug-compilation-dir= ffile-compilation-dir=",
        Set(Setting::CompilationDirectory),
    ),
    (
        "fdebug-prefix-map= ffile-prefix-map=",
        Set(Setting::PrefixMap),
    ),
    ("Wa,?", Meaning::ToAssembler(true)),
    ("Xassembler=", Meaning::ToAssembler(false)),
    ("Xclangas= mllvm=", Meaning::ToBackEnd),
    ("Wl,?", Meaning::ToLinker(true)),
    ("Xlinker=", Meaning::ToLinker(false)),
    ("z= l* L*", Meaning::LinkerFlag),
    (
        "fcolor-diagnostics fdiagnostics-color fdiagnostics-color=always",
        Set(Setting::Color(Color::Always)),
    ),
    (
        "fno-color-diagnostics fdiagnostics-color=never",
        Set(Setting::Color(Color::Never)),
    ),
    ("legacy", Set(Setting::Legacy)),
    ("check", Set(Setting::Check)),
    ("strict", Set(Setting::Strict)),
    ("allow=", Set(Setting::Allow)),
    (limits::SPELLINGS, Set(Setting::Limit)),
    // With assembly source for an AMD GPU, clang makes no use of these.
    (
        "O? W? w D* U* MD MMD MP MF* MT* MQ* std= isystem* Xclang= offload-arch= rocm-path= \
         rocm-device-lib-path= pipe shared s nogpulib nogpuinc nostdlib nostdinc Qunused-arguments \
         no-canonical-prefixes fPIC fpic fno-PIC fno-pic fintegrated-as fuse-ld=lld fvisibility= \
         ffunction-sections fdata-sections gz=none integrated-as sysroot= ferror-limit= \
         fmessage-length= fcaret-diagnostics fno-diagnostics-color fno-ident ffreestanding \
         fno-builtin fno-exceptions fgpu-rdc fPIE nodefaultlibs pedantic mamdgpu-ieee \
         munsafe-fp-atomics",
        Set(Setting::Ignored),
    ),
    (
        "S E M MM emit-llvm flto? hip-link offload-link",
        ASSEMBLES_ONLY,
    ),
    (
        "r T* gz? gdwarf64 gsplit-dwarf? fno-integrated-as",
        CHANGES_OUTPUT,
    ),
    ("v", Meaning::Verbose),
    ("version", Meaning::Version),
    ("help", Meaning::Help),
];

/// After `-Wa,` and `-Xassembler`.
pub const ASSEMBLER: &[Row<Meaning>] = &[
    ("defsym=", Set(Setting::Define)),
    ("I*", Set(Setting::Include)),
    ("gdwarf-?", Meaning::DwarfVersion),
    ("fatal-warnings", Set(Setting::FatalWarnings)),
    ("no-warn W", Set(Setting::NoWarnings)),
    ("legacy", Set(Setting::Legacy)),
    ("check", Set(Setting::Check)),
    ("strict", Set(Setting::Strict)),
    (limits::SPELLINGS, Set(Setting::Limit)),
    ("mcpu= noexecstack", Set(Setting::Ignored)),
];

/// After `-Xclangas` and `-mllvm`.
pub const BACK_END: &[Row<Meaning>] = &[
    ("target-feature=", Set(Setting::Features)),
    (
        "amdhsa-code-object-version=",
        Set(Setting::CodeObjectVersion),
    ),
    ("defsym=", Set(Setting::Define)),
];
