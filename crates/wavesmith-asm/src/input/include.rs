//! Opening the main file, and those that it names.

use std::rc::Rc;

use wavesmith_text::{Fault, Span};

use super::Input;
use super::text::Text;
use crate::files::{Contents, File, FrameKind};
use crate::lex;

/// What entering a file counts as, in bytes of text.
const INCLUDE_COST: u64 = 256;

impl<'a> Input<'a> {
    pub fn enter_main_file(&mut self, name: &str, source: &'a [u8]) {
        let file = File::new(name.into(), Contents::Borrowed(source));
        self.reports.files.all.push(file);
        self.enter_file(0, Span::default());
    }

    /// Runs the `.include` at `call`, whose file's name is at `span`.
    pub fn include(&mut self, call: Span, name: Vec<u8>, span: Span) -> Result<(), Fault> {
        let limit = self.reports.options.limits.include_depth;
        if self.include_depth > limit {
            let message = format!("includes are nested more than {limit} deep");
            return Err((self.reports).past_limit("include-depth-limit", call, message));
        }
        let file = self.find_file(name, span)?;
        let length = self.reports.files.all[file as usize].bytes.len();
        self.reports.spend(length as u64 + INCLUDE_COST, call)?;
        if self.reports.files.all[file as usize].included_at.is_none() {
            self.reports.files.all[file as usize].included_at = Some(self.locate(call));
        }
        self.enter_file(file, call);
        Ok(())
    }

    fn enter_file(&mut self, file: u32, call: Span) {
        let bytes = self.reports.files.all[file as usize].bytes.clone();
        let range = lex::byte_order_mark(&bytes)..bytes.len();
        let fault = lex::not_source_text(&bytes);
        self.include_depth += 1;
        let text = Rc::new(Text::File(file, bytes));
        self.push_frame(FrameKind::File, call, text, range);
        if let Some(fault) = fault {
            let fault = self.reports.fatal(fault);
            self.report(fault, None);
        }
    }

    /// The index of the file that the directive at `span` names.
    pub fn find_file(&mut self, name: Vec<u8>, span: Span) -> Result<u32, Fault> {
        let key = (self.locate(span).file, name);
        if let Some(&file) = self.found.get(&key) {
            return Ok(file);
        }
        let (name, files) = (lex::lossy(&key.1), &mut self.reports.files.all);
        let from = &files[key.0 as usize].path;
        let found = self.includes.read(&name, from).map_err(|why| {
            Fault::error("missing-file", span, format!("cannot read `{name}`: {why}"))
                .with_help("add the folder that holds it with `-I`")
        })?;
        let file = match files.iter().rposition(|file| file.path == found.path) {
            Some(file) if file > 0 => file,
            _ => {
                // One file has many names, and each is held to the end.
                let held = files[1..].iter().map(|file| file.bytes.len());
                let limits = &self.reports.options.limits;
                let limit = limits.expansion.max(limits.section_size);
                if (held.sum::<usize>() + found.bytes.len()) as u64 > limit {
                    let message = format!("the included files hold more than {limit} bytes");
                    return Err(self.reports.past_limit("expansion-limit", span, message));
                }
                let bytes = Contents::Shared(found.bytes.into());
                files.push(File::new(found.path, bytes));
                files.len() - 1
            }
        };
        self.found.insert(key, file as u32);
        Ok(file as u32)
    }
}
