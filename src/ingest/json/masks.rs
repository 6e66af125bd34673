//! Looks at many bytes at once, and gives a bit for each.

use wide::u8x16;

/// How many bytes a [`Block`] covers.
const BLOCK_BYTES: usize = 64;

/// Sixteen bytes, or as many answers of yes or no.
pub(super) type Lane = u8x16;

#[inline(always)]
pub(super) fn is(lane: Lane, byte: u8) -> Lane {
    lane.simd_eq(Lane::splat(byte))
}

/// JSON allows these only outside strings.
#[inline(always)]
pub(super) fn is_control(lane: Lane) -> Lane {
    lane.min(Lane::splat(0x1f)).simd_eq(lane)
}

/// Up to 64 bytes of a string. Past the end of the text, it holds zeros.
pub(super) struct Block {
    pub(super) start: usize,
    lanes: [Lane; 4],
    /// The bytes that a backslash escapes.
    pub(super) escaped: u64,
}

impl Block {
    #[inline(always)]
    pub(super) fn mask(&self, test: impl Fn(Lane) -> Lane) -> u64 {
        let bits = |at: usize| u64::from(test(self.lanes[at]).to_bitmask()) << (16 * at);
        bits(0) | bits(1) | bits(2) | bits(3)
    }

    /// The offsets in the text of the bytes that a mask picks.
    #[inline(always)]
    pub(super) fn offsets(&self, mut mask: u64) -> impl Iterator<Item = usize> + use<> {
        let start = self.start;
        std::iter::from_fn(move || {
            let offset = (mask != 0).then(|| start + mask.trailing_zeros() as usize);
            mask &= mask.wrapping_sub(1);
            offset
        })
    }
}

/// The blocks of a text, from an offset that is not in the middle of an escape.
pub(super) struct Blocks<'a> {
    bytes: &'a [u8],
    at: usize,
    /// 1 if the last block ended with a backslash that escapes the next byte.
    carry: u64,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at, carry: 0 }
    }

    /// In a run of backslashes, every second one escapes the byte after it. As in simdjson, one subtraction tells for
    /// all runs at once whether they begin at an odd or an even bit.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let runs = backslashes & !self.carry;
        let escaping = ((runs << 1 | ODD_BITS).wrapping_sub(runs) ^ ODD_BITS) & runs;
        escaping << 1 | std::mem::replace(&mut self.carry, escaping >> 63)
    }
}

impl Iterator for Blocks<'_> {
    type Item = Block;

    #[inline(always)]
    fn next(&mut self) -> Option<Block> {
        let lanes = |bytes: &[u8; BLOCK_BYTES]| std::array::from_fn(|at| Lane::new(bytes.as_chunks().0[at]));
        let rest = self.bytes.get(self.at..)?;
        let lanes = match rest.first_chunk() {
            Some(bytes) => lanes(bytes),
            None => lanes(&padded(rest)),
        };
        let mut block = Block { start: self.at, lanes, escaped: 0 };
        block.escaped = self.escaped(block.mask(|lane| is(lane, b'\\')));
        self.at += BLOCK_BYTES;
        Some(block)
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; BLOCK_BYTES] {
    let mut bytes = [0; BLOCK_BYTES];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
