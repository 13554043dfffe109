// Trees are many small allocations on several threads, which the system's allocator is slow at, musl's above all.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    helm_forensics::main()
}
