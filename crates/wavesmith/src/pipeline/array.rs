//! The arrays that a run takes and gives: their types, NumPy's files, and comparing two of them.
//!
//! The file's header is read here, because the crates for it bring a parser generator into the build.

use std::fmt::{self, Display};

use wavesmith_run::format::{BF16, F16, Rounding};

const MAGIC: &[u8] = b"\x93NUMPY";

/// The type of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    name: &'static str,
    /// As NumPy spells it. It stores a type that it lacks as raw bytes.
    code: &'static str,
}

const ELEMENTS: [(&str, &str); 15] = [
    ("u8", "u1"),
    ("i8", "i1"),
    ("u16", "u2"),
    ("i16", "i2"),
    ("u32", "u4"),
    ("i32", "i4"),
    ("u64", "u8"),
    ("i64", "i8"),
    ("f16", "f2"),
    ("bf16", "V2"),
    ("f32", "f4"),
    ("f64", "f8"),
    ("u8", "b1"),
    ("u8", "V1"),
    ("u8", "f1"),
];

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl Element {
    pub const BYTE: Element = Element {
        name: "u8",
        code: "u1",
    };

    pub fn named(name: &str) -> Result<Element, String> {
        let found = ELEMENTS.iter().find(|it| it.0 == name);
        found
            .map(|&(name, code)| Element { name, code })
            .ok_or_else(|| {
                format!(
                    "`{name}` is not a type; they are u8 to u64, i8 to i64, f16, bf16, f32 and f64"
                )
            })
    }

    pub fn size(self) -> usize {
        usize::from(self.code.as_bytes()[1] - b'0')
    }

    fn is_float(self) -> bool {
        self.name.contains('f')
    }

    fn float_bits(self, value: f64) -> u64 {
        match self.name {
            "f16" => F16.encode(value, Rounding::Nearest, false).into(),
            "bf16" => BF16.encode(value, Rounding::Nearest, false).into(),
            "f32" => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    fn number(self, bytes: &[u8]) -> Number {
        let bits = bytes
            .iter()
            .rfold(0, |all, &byte| all << 8 | u64::from(byte));
        let unused = 64 - 8 * self.size();
        match self.name {
            "f16" => Number::Float(F16.single(bits as u32).into()),
            "bf16" => Number::Float(BF16.single(bits as u32).into()),
            "f32" => Number::Float(f32::from_bits(bits as u32).into()),
            "f64" => Number::Float(f64::from_bits(bits)),
            name if name.starts_with('i') => {
                Number::Integer(((bits as i64) << unused >> unused).into())
            }
            _ => Number::Integer(bits.into()),
        }
    }

    /// The number that these bytes are.
    pub fn text(self, bytes: &[u8]) -> String {
        self.number(bytes).text(self)
    }

    /// The bytes of a number. An integer may be hexadecimal.
    pub fn parse(self, text: &str) -> Result<Vec<u8>, String> {
        let bytes = |bits: u64| bits.to_le_bytes()[..self.size()].to_vec();
        let integer = || {
            text.strip_prefix("0x")
                .map_or(text.parse(), |it| i128::from_str_radix(it, 16))
        };
        let fits = |&value: &i128| self.number(&bytes(value as u64)) == Number::Integer(value);
        let bits = match self.is_float() {
            true => text.parse().ok().map(|it| self.float_bits(it)),
            false => integer().ok().filter(fits).map(|it| it as u64),
        };
        bits.map(bytes)
            .ok_or_else(|| format!("`{text}` is not a value of type {}", self.name))
    }
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    /// It is 0 for two NaNs, and infinite for one.
    fn distance(self, other: Number) -> f64 {
        match (self, other, (self.real() - other.real()).abs()) {
            (Number::Integer(a), Number::Integer(b), _) => a.abs_diff(b) as f64,
            _ if self.real() == other.real() || self.real().is_nan() && other.real().is_nan() => {
                0.0
            }
            (.., distance) if distance.is_nan() => f64::INFINITY,
            (.., distance) => distance,
        }
    }

    fn text(self, element: Element) -> String {
        match self {
            Number::Integer(value) => value.to_string(),
            Number::Float(value) if element.size() < 8 => format!("{:?}", value as f32),
            Number::Float(value) => format!("{value:?}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Array {
    pub element: Element,
    pub shape: Vec<usize>,
    /// Whether the first index changes fastest. A kernel gets the bytes as they lie.
    pub is_by_columns: bool,
    pub bytes: Vec<u8>,
}

/// How many bytes an array has, if that can be counted.
pub fn size_of(element: Element, shape: &[usize]) -> Option<usize> {
    shape
        .iter()
        .try_fold(element.size(), |all, &it| all.checked_mul(it))
}

impl Array {
    /// The caller has checked [`size_of`].
    pub fn zeros(element: Element, shape: Vec<usize>) -> Array {
        let bytes = vec![0; size_of(element, &shape).unwrap_or(0)];
        Array {
            element,
            shape,
            is_by_columns: false,
            bytes,
        }
    }

    /// Floats lie between -1 and 1, and integers have any bits. A seed gives the same in every release.
    pub fn randomize(&mut self, seed: u64) {
        let element = self.element;
        for (index, bytes) in (1..).zip(self.bytes.chunks_mut(element.size())) {
            // SplitMix64.
            let mut bits = ((seed << 40) + index).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            bits ^= bits >> 31;
            if element.is_float() {
                bits = element.float_bits(bits as i64 as f64 / i64::MAX as f64);
            }
            bytes.copy_from_slice(&bits.to_le_bytes()[..element.size()]);
        }
    }

    pub fn from_npy(file: &[u8]) -> Result<Array, String> {
        let (header, bytes) = match file.strip_prefix(MAGIC) {
            Some([1, _, low, high, rest @ ..]) => {
                rest.split_at_checked(u16::from_le_bytes([*low, *high]).into())
            }
            Some([2 | 3, _, a, b, c, d, rest @ ..]) => {
                rest.split_at_checked(u32::from_le_bytes([*a, *b, *c, *d]) as usize)
            }
            _ => None,
        }
        .ok_or("it is not an array that `numpy.save` wrote")?;
        let header = String::from_utf8_lossy(header).replace(' ', "");
        let between = |start, end| Some(header.split_once(start)?.1.split_once(end)?.0);
        let code = between("'descr':'", '\'').and_then(|it| it.strip_prefix(['<', '|']));
        let found = ELEMENTS.iter().find(|it| Some(it.1) == code);
        let &(name, code) = found.ok_or("its elements are not little-endian integers or floats")?;
        let sides = between("'shape':(", ')').map(|it| it.split_terminator(',').map(str::parse));
        let shape: Vec<usize> = sides
            .and_then(|it| it.collect::<Result<_, _>>().ok())
            .ok_or("its header has no shape")?;
        let element = Element { name, code };
        if size_of(element, &shape) != Some(bytes.len()) {
            return Err(format!(
                "its {} bytes of data do not fit its shape",
                bytes.len()
            ));
        }
        let is_by_columns = header.contains("'fortran_order':True");
        Ok(Array {
            element,
            shape,
            is_by_columns,
            bytes: bytes.into(),
        })
    }

    /// The file for this array, with `bytes` in place of its own.
    pub fn to_npy(&self, bytes: &[u8]) -> Vec<u8> {
        let shape = String::from_iter(self.shape.iter().map(|it| format!("{it},")));
        let (code, order) = (
            self.element.code,
            if self.is_by_columns { "True" } else { "False" },
        );
        let header =
            format!("{{'descr': '<{code}', 'fortran_order': {order}, 'shape': ({shape})}}");
        // The data starts on a multiple of 64 bytes.
        let length = (header.len() + 13).next_multiple_of(64) - 12;
        let header = format!("{header:0$}\n", length - 1);
        [
            MAGIC,
            &[2, 0],
            &(length as u32).to_le_bytes(),
            header.as_bytes(),
            bytes,
        ]
        .concat()
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    /// The index on each axis of the element at this position in memory.
    fn index_of(&self, mut position: usize) -> Vec<usize> {
        let (mut index, rank) = (self.shape.clone(), self.shape.len());
        for axis in (0..rank).map(|it| {
            if self.is_by_columns {
                it
            } else {
                rank - 1 - it
            }
        }) {
            (index[axis], position) = (position % self.shape[axis], position / self.shape[axis]);
        }
        index
    }

    fn position_of(&self, index: &[usize]) -> usize {
        let (axes, step) = (index.iter().zip(&self.shape), |all, (at, side)| {
            all * side + at
        });
        if self.is_by_columns {
            axes.rfold(0, step)
        } else {
            axes.fold(0, step)
        }
    }

    /// Compares `bytes`, which lie as this array's do, with `expected_bytes`, which lie as `expected`'s
    /// do. The two have as many elements, but their types may differ.
    pub fn compare(
        &self,
        bytes: &[u8],
        expected: &Array,
        expected_bytes: &[u8],
        tolerance: Tolerance,
    ) -> Option<Mismatch> {
        let is_reordered =
            self.shape == expected.shape && self.is_by_columns != expected.is_by_columns;
        let pair = |position: usize| {
            let other = if is_reordered {
                expected.position_of(&self.index_of(position))
            } else {
                position
            };
            let number = |element: Element, bytes: &[u8], at| {
                element.number(&bytes[at * element.size()..][..element.size()])
            };
            (
                number(self.element, bytes, position),
                number(expected.element, expected_bytes, other),
            )
        };
        let mut differing = (0..self.count()).filter_map(|position| {
            let (found, wanted) = pair(position);
            let distance = found.distance(wanted);
            let allowed = tolerance.absolute + tolerance.relative * wanted.real().abs();
            (distance > allowed || distance.is_infinite()).then_some((position, distance))
        });
        let first = differing.next()?;
        let (count, worst) = differing.fold((1, first), |(count, worst), it| {
            (count + 1, if it.1 > worst.1 { it } else { worst })
        });
        let difference = |(position, _)| Difference {
            index: self.index_of(position),
            found: pair(position).0.text(self.element),
            expected: pair(position).1.text(expected.element),
        };
        Some(Mismatch {
            count,
            total: self.count(),
            first: difference(first),
            worst: difference(worst),
        })
    }
}

/// Two elements agree if they differ by at most `absolute + relative * |expected|`.
#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

pub struct Mismatch {
    pub count: usize,
    pub total: usize,
    pub first: Difference,
    pub worst: Difference,
}

pub struct Difference {
    pub index: Vec<usize>,
    pub found: String,
    pub expected: String,
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:?} is {}, not {}",
            self.index, self.found, self.expected
        )
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Mismatch {
            count,
            total,
            first,
            worst,
        } = self;
        write!(
            f,
            "in {count} of {total} elements; first, {first}; at worst, {worst}"
        )
    }
}
