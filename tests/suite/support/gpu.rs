//! A made driver, and made device code.

use std::path::Path;

use super::{Tree, command, run};

const DRIVER: &str = r#"
int cuDriverGetVersion(int *version) { *version = CEILING; return 0; }
int cuInit(unsigned flags) { return COUNT ? 0 : 100; }
int cuDeviceGetCount(int *count) { *count = COUNT; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetName(char *name, int size, int device) {
    for (char *own = "Made GPU"; (*name++ = *own++);) {}
    return 0;
}
int cuDeviceGetAttribute(int *value, int which, int device) {
    *value = which == 75 ? gpus[device] / 10 : which == 76 ? gpus[device] % 10 : 0;
    return 0;
}
"#;

impl Tree {
    /// Gives the sysroot this machine's C and C++ runtimes. It still hides a real driver or
    /// toolkit.
    pub(crate) fn with_runtimes() -> Tree {
        let tree = Tree::new();
        let loader = if cfg!(target_arch = "x86_64") {
            "lib64/ld-linux-x86-64.so.2"
        } else {
            "lib/ld-linux-aarch64.so.1"
        };
        let names = "libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0 libgcc_s.so.1 libstdc++.so.6 libz.so.1";
        for name in names.split(' ').chain(loader.rsplit('/').next()) {
            let path = run(command("cc").arg(format!("-print-file-name={name}"))).ok();
            tree.file(
                &format!("root/usr/lib/{name}"),
                std::fs::read(path.trim()).unwrap_or_default(),
            );
        }
        tree.file(
            &format!("root/{loader}"),
            std::fs::read(format!("/{loader}")).unwrap(),
        );
        tree
    }

    /// A driver in `dir` for CUDA up to `ceiling`, such as 12040, with GPUs of these architectures.
    /// Each function in `more` answers that it is not supported.
    pub(crate) fn driver(&self, dir: &str, ceiling: u32, gpus: &[u32], more: &[String]) -> &Tree {
        let list: String = gpus.iter().map(|gpu| format!("{gpu}, ")).collect();
        let mut code = format!(
            "#define CEILING {ceiling}\n#define COUNT {}\nstatic int gpus[] = {{ {list} 0 }};{DRIVER}",
            gpus.len()
        );
        for name in more
            .iter()
            .filter(|name| !DRIVER.contains(&format!(" {name}(")))
        {
            code += &format!("int {name}(void) {{ return 801; }}\n");
        }
        self.lib(&format!("{dir}/libcuda.so.1")).code(&code).build()
    }
}

/// The functions of the library `stem` that a program has kept in its jump table.
pub(crate) fn thunks_in(program: &Path, stem: &str) -> Vec<String> {
    let bytes = std::fs::read(program).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let start = format!("mlfind-lazy cuda {stem} ");
    let names = text.split(&start).skip(1);
    names
        .map(|rest| rest.split('\0').next().unwrap().to_owned())
        .collect()
}

/// C for a section of device code. Each entry is like `80`, `90a` or `ptx90`; PTX is of CUDA 12.4.
pub(crate) fn device_code(entries: &[&str]) -> String {
    let mut words = vec![0xba55_ed50, 1 | 16 << 16, 64 * entries.len() as u32, 0];
    for entry in entries {
        let kind = if entry.starts_with("ptx") { 1 } else { 2 };
        let flags = u32::from(entry.ends_with('a')) << 20 | u32::from(entry.ends_with('f')) << 21;
        let number = entry.trim_matches(char::is_alphabetic).parse().unwrap();
        words.extend([
            kind,
            64,
            0,
            0,
            0,
            0,
            4 | 8 << 16,
            number,
            0,
            0,
            flags,
            0,
            0,
            0,
            0,
            0,
        ]);
    }
    let words: String = words.iter().map(|word| format!("{word}u, ")).collect();
    format!(
        "__attribute__((section(\".nv_fatbin\"), used)) static unsigned code[] = {{ {words} }};"
    )
}
