//! Windows' loader. An import is a file name, in any case. It takes:
//!
//! 1. For an API set such as `api-ms-win-crt-runtime-l1-1-0.dll`, the part of Windows that has it.
//! 2. A DLL of that name that is loaded already, whatever its folder.
//! 3. The program's folder. A DLL's own folder is not searched, and there is no run path.
//! 4. System32.
//! 5. `PATH`.
//!
//! Source: "Dynamic-link library search order" in Microsoft's documentation of Win32.

use std::path::PathBuf;

use super::{Conventions, Loader, Runtime, SearchScope, SearchStep, Skips, System};
use crate::spec::{Target, starts_with_any};

/// The DLLs of Windows itself that programs and SDKs import, less their `.dll`.
const SYSTEM_DLLS: &str = "advapi32 avrt bcrypt bcryptprimitives cabinet cfgmgr32 combase comctl32 \
    comdlg32 crypt32 d2d1 d3d11 d3d12 d3d9 d3dcompiler_47 dbghelp dnsapi dwmapi dwrite dxcore dxgi \
    gdi32 gdiplus hid imagehlp imm32 iphlpapi kernel32 kernelbase mf mfplat mfreadwrite mpr msimg32 \
    msvcrt mswsock ncrypt netapi32 normaliz ntdll ole32 oleacc oleaut32 opengl32 pdh powrprof propsys \
    psapi rpcrt4 sechost secur32 setupapi shcore shell32 shlwapi ucrtbase uiautomationcore user32 \
    userenv usp10 uxtheme version winhttp wininet winmm wintrust wldap32 ws2_32 wsock32 wtsapi32";

/// It must be as new as the newest linker in the process, or the first mutex may crash.
static VISUAL_CPP: Runtime = Runtime {
    title: "the Microsoft Visual C++ Redistributable",
    fix: "install the latest Microsoft Visual C++ Redistributable: winget install Microsoft.VCRedist.2015+.x64, or .arm64",
    is_shipped: false,
    oldest_for: |binary| {
        binary
            .toolchain
            .clone()
            .filter(|linker| linker.part(0) == 14)
    },
};

pub(super) struct Windows;

impl Loader for Windows {
    fn conventions(&self) -> &'static Conventions {
        &Conventions {
            variable: "PATH",
            origin_tokens: &[],
            resolves_origin: false,
            expands_names: false,
            skips: Skips::OtherCpus,
            has_run_paths: false,
            ignores_case: true,
            matches_sonames: true,
            can_pin: false,
            has_sysroots: false,
            searches_for_system_libraries: false,
            has_global_symbols: false,
            checks_version_needs: false,
            binds_lazily: false,
        }
    }

    fn is_system_library(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let is_listed = |stem| SYSTEM_DLLS.split(' ').any(|listed| listed == stem);
        starts_with_any(&name, &["api-ms-", "ext-ms-"])
            || name.strip_suffix(".dll").is_some_and(is_listed)
    }

    fn default_dirs(&self, system: &System) -> Vec<PathBuf> {
        // `SystemRoot` may spell the folder in another case.
        let dir = system.env.system32();
        Vec::from_iter(dir.and_then(|dir| system.disk.real_dir(&dir)))
    }

    /// On Arm, the DLLs in System32 say that they are for Arm, and load in x86-64 programs too.
    fn is_hybrid(&self, cpu: &str, target: &Target) -> bool {
        cpu == "aarch64" && target.architecture.cpu == "x86_64"
    }

    fn runtime_of(&self, name: &str) -> Option<&'static Runtime> {
        let starts = [
            "vcruntime140",
            "msvcp140",
            "concrt140",
            "vcomp140",
            "vccorlib140",
        ];
        starts_with_any(&name.to_ascii_lowercase(), &starts).then_some(&VISUAL_CPP)
    }

    fn passes_run_path_down(&self, _: &SearchScope) -> bool {
        true
    }

    /// The DLLs in the SDKs' folders are copied into the program's.
    fn search_order(&self, scope: &SearchScope, program: &[PathBuf], _: &str) -> Vec<SearchStep> {
        use SearchStep::*;
        vec![Dirs(scope.all_run_paths(program)), System, Variable]
    }
}
