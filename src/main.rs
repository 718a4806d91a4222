/// It asks for huge pages, so large models and skies spend less time in page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    envmap::cli::main()
}
