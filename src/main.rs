// Trees are many small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default freed memory is held for seconds, which adds half again to the peak of a short run.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 10);
    helm_forensics::main()
}
