//! Appending text to a reused buffer, without the cost of `fmt`.

pub trait Print {
    fn text(&mut self, text: &str);
    fn decimal(&mut self, value: impl Into<i64>);
    /// With a `0x` prefix.
    fn hex(&mut self, value: impl Into<u64>);
}

impl Print for Vec<u8> {
    #[inline(always)]
    fn text(&mut self, text: &str) {
        // Copying a length that is not a constant is a call, which separators are too short for.
        match *text.as_bytes() {
            [] => {}
            [only] => self.push(only),
            [first, second] => self.extend_from_slice(&[first, second]),
            ref bytes => self.extend_from_slice(bytes),
        }
    }

    #[inline]
    fn decimal(&mut self, value: impl Into<i64>) {
        match value.into() {
            value @ 0..10 => self.push(b'0' + value as u8),
            value @ 10..100 => {
                self.extend_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10])
            }
            value => self.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        }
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
