//! A temporary folder that stands for a machine.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use mlfind::{Error, Finder, Library};

use super::{command, run};

/// The wheels of the environment `venv`.
pub(crate) const SITE: &str = "venv/lib/python3.12/site-packages";

pub(crate) struct Tree(pub(crate) PathBuf);

/// A shared library to be built. It has no C library, so it fits any.
pub(crate) struct Lib<'a> {
    tree: &'a Tree,
    path: String,
    soname: Option<String>,
    /// A function that it gets unless its code has one of that name.
    entry_point: Option<&'static str>,
    code: String,
    arguments: Vec<String>,
}

impl Tree {
    /// Its `root` folder is a sysroot, which keeps this machine's own SDKs out of the search.
    pub(crate) fn new() -> Tree {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!(
            "mlfind-test-{}-{}",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        let tree = Tree(std::env::temp_dir().canonicalize().unwrap().join(name));
        tree.file("root/usr/lib/libc.so", "");
        tree
    }

    pub(crate) fn at(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    fn room(&self, path: &str) -> PathBuf {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        self.at(path)
    }

    pub(crate) fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> &Tree {
        fs::write(self.room(path), contents).unwrap();
        self
    }

    pub(crate) fn dir(&self, path: &str) -> &Tree {
        fs::create_dir_all(self.at(path)).unwrap();
        self
    }

    /// `@` in `to` stands for the tree.
    pub(crate) fn link(&self, path: &str, to: &str) -> &Tree {
        let _ = fs::remove_file(self.at(path));
        symlink(self.expand(to), self.room(path)).unwrap();
        self
    }

    pub(crate) fn copy(&self, from: &str, to: &str) -> &Tree {
        self.file(to, fs::read(self.at(from)).unwrap())
    }

    /// Copies a program in another process. A file that any thread here holds open for writing can't
    /// be run, and nor can one that a child has inherited and not yet closed.
    pub(crate) fn install(&self, program: impl AsRef<Path>, path: &str) {
        run(command("cp").arg(program.as_ref()).arg(self.room(path))).ok();
    }

    pub(crate) fn script(&self, path: &str, body: &str) -> &Tree {
        self.file(
            "script",
            format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{}\n", self.expand(body)),
        );
        self.install(self.at("script"), path);
        fs::set_permissions(self.at(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn expand(&self, text: &str) -> String {
        text.replace("@/", &format!("{}/", self.0.display()))
    }

    /// Its SONAME is its name up to the first number, and a link of that name is made too.
    pub(crate) fn lib(&self, path: &str) -> Lib<'_> {
        let name = path.rsplit('/').next().unwrap();
        let soname = name.split('.').take(3).collect::<Vec<_>>().join(".");
        let entry_points = [
            ("libonnxruntime.", "OrtGetApiBase"),
            ("libcudart.", "cudaRuntimeGetVersion"),
            ("libcudnn.", "cudnnGetVersion"),
            ("libnccl.", "ncclGetVersion"),
            ("libnvinfer.", "getInferLibVersion"),
        ];
        let entry_point = entry_points
            .iter()
            .find(|(start, _)| name.starts_with(start));
        Lib {
            entry_point: entry_point.map(|(_, function)| *function),
            tree: self,
            path: path.into(),
            soname: Some(soname),
            code: String::new(),
            arguments: Vec::new(),
        }
    }

    pub(crate) fn archive(&self, path: &str, sources: &[&str]) -> &Tree {
        let mut ar = command("ar");
        ar.arg("rcs").arg(self.room(path));
        for (index, source) in sources.iter().enumerate() {
            let object = self.file("source.c", source).at(&format!("{index}.o"));
            run(command("cc")
                .args(["-c", "-fPIC", "-o"])
                .arg(&object)
                .arg(self.at("source.c")))
            .ok();
            ar.arg(object);
        }
        run(&mut ar).ok();
        self
    }

    /// A toolkit with the runtime and its header.
    pub(crate) fn cuda(&self, prefix: &str, major: u32, minor: u32) -> &Tree {
        let number = major * 1000 + minor * 10;
        let code =
            format!("int cudaRuntimeGetVersion(int *version) {{ *version = {number}; return 0; }}");
        self.lib(&format!("{prefix}/lib/libcudart.so.{major}.{minor}.1"))
            .code(&code)
            .build();
        self.file(
            &format!("{prefix}/include/cuda_runtime_api.h"),
            format!("#define CUDART_VERSION {number}\n"),
        )
    }

    pub(crate) fn armnn_headers(&self, dir: &str, major: u32, minor: u32) -> &Tree {
        let macros =
            format!("#define ARMNN_MAJOR_VERSION {major}\n#define ARMNN_MINOR_VERSION {minor}\n");
        self.file(
            &format!("{dir}/armnn/Version.hpp"),
            macros + "#define ARMNN_PATCH_VERSION 0",
        )
    }

    pub(crate) fn onnxruntime(&self, dir: &str, version: &str) -> &Tree {
        let code = format!("const char *answer(void) {{ return \"{version}\"; }}");
        self.lib(&format!("{dir}/libonnxruntime.so.{version}"))
            .code(&code)
            .code("void OrtSessionOptionsAppendExecutionProvider_CUDA(void) {}")
            .code("void OrtSessionOptionsAppendExecutionProvider_Tensorrt(void) {}")
            .build()
    }

    /// ONNX Runtime with a CUDA provider that needs these libraries.
    pub(crate) fn provider(&self, dir: &str, needs: &[&str]) -> &Tree {
        self.lib(&format!("{dir}/libonnxruntime_providers_cuda.so"))
            .needs(needs)
            .build()
            .onnxruntime(dir, "1.23.2")
    }

    /// `NAME=value` pairs, where `@` stands for the tree.
    pub(crate) fn variables(&self, settings: &[&str]) -> Vec<(String, String)> {
        let pairs = settings
            .iter()
            .map(|setting| setting.split_once('=').unwrap());
        pairs
            .map(|(name, value)| (name.to_owned(), self.expand(value)))
            .collect()
    }

    /// The same, on a machine that has nothing but the tree.
    pub(crate) fn machine(&self, settings: &[&str]) -> Vec<(String, String)> {
        self.variables(
            &[
                &["PKG_CONFIG_SYSROOT_DIR=@/root", "CC=@/no-cc", "PATH=@/bin"],
                settings,
            ]
            .concat(),
        )
    }

    pub(crate) fn finder(&self, settings: &[&str]) -> Finder {
        Finder::new().env(self.machine(settings))
    }

    pub(crate) fn find(&self, requirement: &str, settings: &[&str]) -> Result<Library, Error> {
        self.finder(settings).find(requirement)
    }

    pub(crate) fn relative(&self, paths: &[PathBuf]) -> Vec<String> {
        paths.iter().map(|path| self.name(path)).collect()
    }

    pub(crate) fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.0).unwrap().display().to_string()
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl<'a> Lib<'a> {
    pub(crate) fn code(mut self, code: &str) -> Self {
        self.code += code;
        self
    }

    pub(crate) fn soname(mut self, soname: Option<&str>) -> Self {
        self.soname = soname.map(str::to_owned);
        self
    }

    pub(crate) fn flag(mut self, flag: &str) -> Self {
        self.arguments.push(self.tree.expand(flag));
        self
    }

    pub(crate) fn runpath(self, path: &str) -> Self {
        self.flag(&format!("-Wl,--enable-new-dtags,-rpath,{path}"))
    }

    /// Each is a library of the tree, or only a SONAME.
    pub(crate) fn needs(mut self, libraries: &[&str]) -> Self {
        for library in libraries {
            let path = if library.contains('/') {
                library.to_string()
            } else {
                format!("elsewhere/{library}")
            };
            if !self.tree.at(&path).exists() {
                self.tree.lib(&path).soname(Some(library)).build();
            }
            self.arguments
                .push(self.tree.at(&path).display().to_string());
        }
        self
    }

    /// Symbol versions, each with one function: `GLIBC_2.38` has `GLIBC_2_38_call`.
    pub(crate) fn defines(mut self, versions: &[&str]) -> Self {
        let mut script = String::new();
        for version in versions {
            let function = format!("{}_call", version.replace('.', "_"));
            self.code += &format!("void {function}(void) {{}}\n");
            script += &format!("{version} {{ {function}; }};\n");
        }
        self.tree.file("versions.map", script);
        self.flag("-Wl,--version-script=@/versions.map")
    }

    /// Asks `soname` for a symbol version.
    pub(crate) fn floor(self, soname: &str, version: &str) -> Self {
        let path = format!("elsewhere/{version}/{soname}");
        let function = format!("{}_call", version.replace('.', "_"));
        self.tree.lib(&path).defines(&[version]).build();
        self.code(&format!(
            "void {function}(void); void use_{function}(void) {{ {function}(); }}\n"
        ))
        .needs(&[&path])
    }

    /// Only the real file, as in a wheel.
    pub(crate) fn build_alone(&self) -> &'a Tree {
        let mut cc = command("cc");
        cc.args(["-shared", "-fPIC", "-nostdlib", "-Wl,--no-as-needed", "-o"])
            .arg(self.tree.room(&self.path));
        let mut code = self.code.clone();
        if let Some(function) = self.entry_point.filter(|function| !code.contains(function)) {
            code += &format!("\nint {function}(void) {{ return 0; }}");
        }
        cc.arg(self.tree.file("source.c", code).at("source.c"))
            .args(&self.arguments);
        run(cc.args(
            self.soname
                .iter()
                .map(|soname| format!("-Wl,-soname,{soname}")),
        ))
        .ok();
        self.tree
    }

    pub(crate) fn build(&self) -> &'a Tree {
        let (dir, name) = self.path.rsplit_once('/').unwrap();
        if let Some(soname) = self.soname.as_ref().filter(|soname| *soname != name) {
            self.tree.link(&format!("{dir}/{soname}"), name);
        }
        self.build_alone()
    }
}
