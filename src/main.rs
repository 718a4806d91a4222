fn main() -> std::process::ExitCode {
    envmap::cli::main()
}
