fn main() -> std::process::ExitCode {
    helm_forensics::main()
}
