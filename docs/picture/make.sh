#!/bin/sh
# Remakes best_guess.png from best_guess.py. It needs derive, pdflatex and pdftoppm.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
derive latex "$here/best_guess.py" --format fragments -o .
cat >picture.tex <<'END'
\documentclass[11pt]{article}
\usepackage[paperwidth=33em, paperheight=15.7em, margin=0.8em]{geometry}
\input{derive-preamble}
\pagestyle{empty}
\begin{document}
\input{best_guess/best}
\end{document}
END
pdflatex -no-shell-escape -interaction=batchmode picture.tex
pdftoppm -png -gray -r 170 -singlefile picture.pdf "$here/best_guess"
