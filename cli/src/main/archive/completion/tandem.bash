# Source this file from ~/.bashrc or ~/.zshrc, with tandem on the PATH.
eval "$(tandem completion)"
