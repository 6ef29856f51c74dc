//! Unpacks wheels and archives. No entry may leave its folder: links are made last, so nothing is written
//! through one, and each must then lead to a file inside.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, ZipArchive};

use super::{CONTENTS, failed};
use crate::formats::project::lock::LockedFile;
use crate::spec::{Error, ErrorKind, one_line, show};
use crate::system::store::{ARCHIVE, WHEELS};
use crate::system::{disk, parent};

/// An archive may unpack to this many times its size, and to `ALLOWANCE` more. Each entry counts as a block.
const MAX_RATIO: u64 = 100;
const ALLOWANCE: u64 = 64 << 20;
const BLOCK: u64 = 4096;
const BUFFER: usize = 256 << 10;

/// The files of a wheel that only Python reads.
const PYTHONS: [&str; 6] = [".py", ".pyc", ".pyi", ".pyd", ".abi3.so", ".cpython-"];

/// What one archive has brought. The paths are from the set's folder.
#[derive(Default)]
pub(super) struct Unpacked {
    name: String,
    /// The lines for the set's list of files.
    contents: String,
    /// Each link, and what it is to say.
    links: Vec<(PathBuf, PathBuf)>,
}

struct Unpacker<'a> {
    set: &'a Path,
    is_wheel: bool,
    /// How many more bytes may be written.
    room: u64,
    unpacked: Unpacked,
}

fn refusal(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

fn unusable(name: &str, set: &Path, error: io::Error) -> Error {
    match error.raw_os_error() {
        Some(_) if error.kind() != io::ErrorKind::AlreadyExists => failed(set)(error),
        _ => Error::new(
            ErrorKind::Io,
            format!("can't unpack {name}: {}", one_line(&error.to_string())),
        ),
    }
}

/// Unpacks the files of `file`, which has been downloaded to `path`, into the folder `set`.
pub(super) fn archive(file: &LockedFile, path: &Path, set: &Path) -> Result<Unpacked, Error> {
    let room = file
        .size
        .unwrap_or(0)
        .saturating_mul(MAX_RATIO)
        .saturating_add(ALLOWANCE);
    let mut unpacker = Unpacker {
        set,
        is_wheel: file.is_wheel(),
        room,
        unpacked: Unpacked {
            name: file.name(),
            ..Unpacked::default()
        },
    };
    let read = if file.url.ends_with("gz") {
        Unpacker::tar
    } else {
        Unpacker::zip
    };
    File::open(path)
        .and_then(|archive| read(&mut unpacker, archive))
        .map_err(|error| unusable(&file.name(), set, error))?;
    Ok(unpacker.unpacked)
}

impl Unpacker<'_> {
    fn zip(&mut self, file: File) -> io::Result<()> {
        const LINK: u32 = 0o120000;
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer).map_err(io::Error::other)?;
        let mut entries = archive.entries(&mut buffer);
        while let Some(header) = entries.next_entry().map_err(io::Error::other)? {
            let name = String::from_utf8_lossy(header.file_path().as_ref()).replace('\\', "/");
            let (Some(path), false) = (self.place(name.as_ref())?, header.is_dir()) else {
                continue;
            };
            let entry = archive
                .get_entry(header.wayfinder())
                .map_err(io::Error::other)?;
            let mut data: Box<dyn Read> = match header.compression_method() {
                CompressionMethod::STORE => Box::new(entry.reader()),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(
                    BufReader::with_capacity(BUFFER, entry.reader()),
                )),
                _ => {
                    return Err(refusal(format!(
                        "{name} is compressed by another method than deflate"
                    )));
                }
            };
            let mode = header.mode().value();
            if mode & 0o170000 == LINK {
                self.unpacked
                    .links
                    .push((path, io::read_to_string(data.take(BLOCK))?.into()));
            } else {
                self.write(path, mode, &mut data)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, file: File) -> io::Result<()> {
        // The limit on the stream also holds for what is only skipped.
        let stream =
            MultiGzDecoder::new(BufReader::with_capacity(BUFFER, file)).take(self.room + BLOCK);
        for entry in tar::Archive::new(stream).entries()? {
            let mut entry = entry?;
            let (kind, mode) = (
                entry.header().entry_type(),
                entry.header().mode().unwrap_or(0),
            );
            let Some(path) = self.place(&entry.path()?)? else {
                continue;
            };
            match entry.link_name()?.map(|target| target.into_owned()) {
                // The target of a hard link counts from the archive's top.
                Some(target) if kind.is_hard_link() => {
                    let up = PathBuf::from("../".repeat(path.iter().count().saturating_sub(2)));
                    self.unpacked.links.push((path, up.join(target)));
                }
                Some(target) if kind.is_symlink() => self.unpacked.links.push((path, target)),
                _ if kind.is_file() || kind.is_gnu_sparse() => {
                    self.write(path, mode, &mut entry)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Where in the set the entry `name` goes. `None` if it is left out.
    fn place(&mut self, name: &Path) -> io::Result<Option<PathBuf>> {
        self.use_room(BLOCK)?;
        let text = name.to_string_lossy();
        if name
            .components()
            .any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
            || text.contains(char::is_control)
        {
            return Err(refusal(format!(
                "its entry {text} leaves its folder, or has a control character"
            )));
        } else if !self.is_wheel {
            return Ok(Some(Path::new(ARCHIVE).join(name)));
        }
        let inside = [".data/platlib/", ".data/purelib/"]
            .iter()
            .find_map(|mark| Some(text.split_once(mark)?.1))
            .unwrap_or(&text);
        let is_pythons = PYTHONS
            .iter()
            .any(|mark| text.ends_with(mark) || mark.ends_with('-') && text.contains(mark));
        Ok((!is_pythons).then(|| Path::new(WHEELS).join(inside.trim_start_matches('/'))))
    }

    fn use_room(&mut self, bytes: u64) -> io::Result<()> {
        let too_much = || {
            refusal(format!(
                "it is over the limit of {MAX_RATIO} times its size and {} MiB more",
                ALLOWANCE >> 20
            ))
        };
        self.room = self.room.checked_sub(bytes).ok_or_else(too_much)?;
        Ok(())
    }

    fn write(&mut self, path: PathBuf, _mode: u32, data: &mut dyn Read) -> io::Result<()> {
        let place = self.set.join(&path);
        fs::create_dir_all(parent(&place))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if _mode & 0o100 == 0 { 0o644 } else { 0o755 },
        );
        let _ = fs::remove_file(&place);
        let mut file = options
            .write(true)
            .create(true)
            .truncate(true)
            .open(&place)?;
        let crc = copy(&mut data.take(self.room + 1), &mut file)?;
        self.use_room(file.metadata()?.len())?;
        self.unpacked.contents += &format!("{crc:08x} {}\n", path.display());
        Ok(())
    }
}

/// Returns the CRC-32 of what it has copied.
pub(super) fn copy(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<u32> {
    let mut to = flate2::CrcWriter::new(to);
    io::copy(&mut BufReader::with_capacity(BUFFER, from), &mut to)?;
    Ok(to.crc().sum())
}

/// Makes the links, and adds to the set's list of files.
pub(super) fn finish(set: &Path, all: Vec<Unpacked>) -> Result<(), Error> {
    let mut contents = fs::read_to_string(set.join(CONTENTS)).unwrap_or_default();
    for (path, _) in all.iter().flat_map(|unpacked| &unpacked.links) {
        fs::create_dir_all(set.join(parent(path))).map_err(failed(set))?;
    }
    for Unpacked {
        name,
        contents: listed,
        links,
    } in all
    {
        contents += &listed;
        contents += &make_links(set, &links).map_err(|error| unusable(&name, set, error))?;
    }
    fs::write(set.join(CONTENTS), contents).map_err(failed(set))
}

/// Returns their lines for the list of files. A link that leads nowhere is left out.
fn make_links(set: &Path, links: &[(PathBuf, PathBuf)]) -> io::Result<String> {
    let inside = set.canonicalize()?;
    let leaves = |path: &Path| refusal(format!("its link {} leaves its folder", show(path)));
    let (mut pending, mut lines) = (Vec::from_iter(links), String::new());
    // A link may lead to another, so each round makes those whose targets are there.
    loop {
        let mut later = Vec::new();
        for link @ (path, target) in pending.iter().copied() {
            let ups = target
                .components()
                .filter(|part| *part == Component::ParentDir)
                .count();
            let real = match set.join(parent(path)).join(target).canonicalize() {
                _ if target.has_root() || ups + 2 > path.iter().count() => {
                    return Err(leaves(path));
                }
                Ok(real)
                    if !real.starts_with(inside.join(path.iter().next().unwrap_or_default())) =>
                {
                    return Err(leaves(path));
                }
                Ok(real) => real,
                Err(_) => {
                    later.push(link);
                    continue;
                }
            };
            // Windows lets few users make symbolic links.
            if cfg!(windows) && real.is_file() {
                fs::hard_link(real, set.join(path))?;
            }
            #[cfg(unix)]
            std::os::unix::fs::symlink(target, set.join(path))?;
            lines += &format!("link {}\n", path.display());
        }
        if later.len() == pending.len() {
            return Ok(lines);
        }
        pending = later;
    }
}

/// Dates all in `path` long ago. Cargo would run a build script again for a file that is newer than its start.
pub(super) fn backdate(path: &Path) {
    if !path.is_symlink() && path.is_dir() {
        for entry in disk::entries(path) {
            backdate(&entry);
        }
    }
    let long_ago = filetime::FileTime::from_unix_time(1_000_000_000, 0);
    let _ = filetime::set_symlink_file_times(path, long_ago, long_ago);
}
