//! Runs code in the default floating-point mode, whatever the host has set.
//!
//! The compiler assumes that the mode never changes, and moves arithmetic past an instruction that
//! changes it. So saving, setting, calling and restoring are one `asm!` block, which it cannot enter.

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("roirisk can shield itself from its host's floating-point mode on x86-64 and aarch64 only");

use std::arch::asm;
use std::mem::{ManuallyDrop, MaybeUninit};

/// Runs `body` with traps masked, rounding to nearest and subnormals kept. The mode and the
/// exception flags are then as they were. A panic in `body` aborts, so catch it there.
#[inline(always)]
pub fn with_default_mode<R>(body: impl FnOnce() -> R) -> R {
    let mut call = Call { body: ManuallyDrop::new(body), result: MaybeUninit::uninit() };
    // SAFETY: `switch` runs the call exactly once, and that writes the result.
    unsafe {
        switch(&raw mut call);
        call.result.assume_init()
    }
}

struct Call<F, R> {
    body: ManuallyDrop<F>,
    result: MaybeUninit<R>,
}

impl<F: FnOnce() -> R, R> Call<F, R> {
    #[inline(always)]
    unsafe fn run(&mut self) {
        self.result.write(ManuallyDrop::take(&mut self.body)());
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn switch<F: FnOnce() -> R, R>(call: *mut Call<F, R>) {
    // System V's convention on Windows too: it needs no shadow space, so the stack pointer stays
    // where the unwind tables say it is.
    unsafe extern "sysv64" fn trampoline<F: FnOnce() -> R, R>(call: *mut Call<F, R>) {
        (*call).run();
    }

    // The host's MXCSR, the one to load or compare, and room for the x87 environment.
    let mut saved = MaybeUninit::<[u32; 9]>::uninit();
    asm!(
        // Loading MXCSR stalls the pipeline, so it is skipped when it would change nothing.
        // The low six bits are the exception flags, which do not affect results.
        "stmxcsr [r12]",
        "mov ecx, [r12]",
        "and ecx, ~0x3f",
        "cmp ecx, 0x1f80",
        "je 2f",
        "mov dword ptr [r12 + 4], 0x1f80",
        "ldmxcsr [r12 + 4]",
        "2:",
        // Only MinGW's maths library computes on the x87.
        ".if {x87}",
        "fnstenv [r12 + 8]",
        "fninit",
        ".endif",
        "call rax",
        ".if {x87}",
        "fldenv [r12 + 8]",
        ".endif",
        "stmxcsr [r12 + 4]",
        "mov ecx, [r12]",
        "cmp ecx, [r12 + 4]",
        "je 3f",
        "ldmxcsr [r12]",
        "3:",
        x87 = const cfg!(all(windows, target_env = "gnu")) as u8,
        in("rax") trampoline::<F, R> as unsafe extern "sysv64" fn(_),
        in("rdi") call,
        in("r12") saved.as_mut_ptr(),
        clobber_abi("sysv64"),
    );
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
unsafe fn switch<F: FnOnce() -> R, R>(call: *mut Call<F, R>) {
    unsafe extern "C" fn trampoline<F: FnOnce() -> R, R>(call: *mut Call<F, R>) {
        (*call).run();
    }

    asm!(
        // The default FPCR is 0. Writing it is slow, so that is skipped when it would change nothing.
        "mrs x20, fpcr",
        "mrs x21, fpsr",
        "cbz x20, 2f",
        "msr fpcr, xzr",
        "2:",
        "blr x1",
        "msr fpsr, x21",
        "mrs x21, fpcr",
        "cmp x20, x21",
        "b.eq 3f",
        "msr fpcr, x20",
        "3:",
        in("x0") call,
        in("x1") trampoline::<F, R> as unsafe extern "C" fn(_),
        out("x20") _,
        out("x21") _,
        clobber_abi("C"),
    );
}
