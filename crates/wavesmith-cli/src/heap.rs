//! A heap in huge pages, for a process that assembles or lists one kernel and ends.
//!
//! Such a process touches about a hundred pages of heap, once. In a virtual machine their faults
//! take a tenth of its time, and one huge page takes a third as long as they do.

/// Makes later blocks come from huge pages, if the system gives those on request.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare_for(input: &[u8]) {
    /// With less input than this, small pages are the cheaper.
    const LEAST_INPUT: usize = 32 << 10;
    /// With more, huge pages waste much memory and save little time. The heap only grows in large steps.
    const MOST_INPUT: usize = 8 << 20;
    const HUGE_PAGE: usize = 2 << 20;
    const ROOM: usize = 8 * HUGE_PAGE;
    /// More than the heap has free at the start, so that a block of this size makes it grow.
    const WEDGE: usize = 256 << 10;
    static MOVED: std::sync::Once = std::sync::Once::new();
    if input.len() < LEAST_INPUT {
        return;
    }
    // SAFETY: these calls only set options, give advice that changes no contents, and take two
    // blocks that are never used. If glibc places those otherwise, the pages just stay small.
    MOVED.call_once(|| unsafe {
        libc::mallopt(libc::M_TOP_PAD, ROOM as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, ROOM as i32 / 2);
        if input.len() > MOST_INPUT {
            return;
        }
        let free = std::hint::black_box(libc::malloc(WEDGE)).wrapping_byte_add(WEDGE);
        let gap = free.align_offset(HUGE_PAGE);
        let start = free.wrapping_byte_add(gap);
        libc::madvise(start, ROOM - HUGE_PAGE, libc::MADV_HUGEPAGE);
        std::hint::black_box(libc::malloc(gap));
    });
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare_for(_: &[u8]) {}
