//! Appending text to a reused buffer, without the cost of `fmt`.

pub trait Print {
    fn text(&mut self, text: &str);
    fn decimal(&mut self, value: impl Into<i64>);
    /// With a `0x` prefix.
    fn hex(&mut self, value: impl Into<u64>);
}

impl Print for Vec<u8> {
    #[inline]
    fn text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn decimal(&mut self, value: impl Into<i64>) {
        self.text(itoa::Buffer::new().format(value.into()));
    }

    #[inline]
    fn hex(&mut self, value: impl Into<u64>) {
        let value = value.into();
        self.text("0x");
        let digits = (value | 1).ilog2() / 4 + 1;
        self.extend(
            (0..digits)
                .rev()
                .map(|at| b"0123456789abcdef"[(value >> (at * 4)) as usize & 15]),
        );
    }
}
