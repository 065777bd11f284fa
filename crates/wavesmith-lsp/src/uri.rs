//! Between `file:` URIs and paths.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Nothing for another scheme, as of a buffer that has never been saved.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    let (_, rest) = (uri.split_once(':')).filter(|it| it.0.eq_ignore_ascii_case("file"))?;
    let path = match rest
        .strip_prefix("//")
        .and_then(|it| it.split_at_checked(it.find('/')?))
    {
        Some(("" | "localhost", path)) => path,
        _ => rest,
    };
    Some(from_bytes(percent_decode_str(path).collect()))
}

#[cfg(unix)]
fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(not(unix))]
fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    let drive = usize::from(bytes.get(2) == Some(&b':'));
    String::from_utf8_lossy(&bytes[drive..]).into_owned().into()
}

pub fn of_path(path: &Path) -> String {
    if cfg!(windows) {
        return of_windows_path(&path.to_string_lossy());
    }
    let bytes = path.as_os_str().as_encoded_bytes();
    format!("file://{}", percent_encode(bytes, ESCAPED))
}

/// The server of a network path becomes the URI's host.
fn of_windows_path(path: &str) -> String {
    let path = path.replace('\\', "/");
    let prefixes = [("//?/UNC/", ""), ("//?/", "/"), ("//", ""), ("", "/")];
    let strip = |(prefix, root)| Some((root, path.strip_prefix::<&str>(prefix)?));
    let (root, rest) = prefixes.into_iter().find_map(strip).unwrap_or_default();
    format!("file://{root}{}", percent_encode(rest.as_bytes(), ESCAPED))
}

/// One spelling for each file, even for one that is not on the disk yet.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut resolved = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => _ = resolved.pop(),
                part => resolved.push(part),
            }
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
        resolved
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_network_path_on_windows_has_its_server_as_host() {
        for (path, uri) in [
            (r"\\?\UNC\server\share\a b.s", "file://server/share/a%20b.s"),
            (r"\\server\share\k.s", "file://server/share/k.s"),
            (r"\\?\C:\kernels\k.s", "file:///C%3A/kernels/k.s"),
            (r"C:\k.s", "file:///C%3A/k.s"),
        ] {
            assert_eq!(super::of_windows_path(path), uri);
        }
        assert_eq!(
            super::to_path("file://server/share/k.s"),
            Some("//server/share/k.s".into())
        );
    }
}
