#!/bin/bash
# Fuzzes the parsers of files and expressions under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage: tests/fuzz/run.sh [SECONDS]. It needs clang and libclang-rt-dev, and works in build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."
out=build-fuzz
fixtures=tests/fixtures/files
mkdir -p $out/corpus

sources=(
    tests/fuzz/fuzz_readers.cpp core/io/{archive,files,formats,read,staging_folder,streams}.cpp
    core/io/{text,text_file}.cpp core/data/{column_names,given_names,person_ids,personal_details}.cpp
    core/io/arrays/{array,array_read,array_scale}.cpp core/io/images/{labels,picture_folder_read,pixels}.cpp
    core/io/tables/{column_builder,csv_{dialect,read,split},header,row_kinds,sheets,table_builder}.cpp
    core/io/tables/database.cpp core/io/export_folder.cpp
    core/base/{error,parallel,phrase,plugins,progress,team_size}.cpp
    core/data/{cells,dataset,date_spellings,dates,domain,duration_spellings,durations}.cpp
    core/data/{id_pattern,month_names,picture,spelling,time_fields}.cpp plugins/pictures/probe.cpp
    core/data/expression/{evaluation,parser,syntax,tokens,types,value}.cpp
    plugins/dicom/{elements,samples}.cpp plugins/excel/{number_format,xlsx_read}.cpp
)
read -ra includes <<<"$(pkg-config --cflags Qt6Core Qt6Sql libzip) -I/usr/include/opencv4"
sanitizers=("-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all)
objects=()
for source in "${sources[@]}"; do
    object=$out/$(basename "$source" .cpp).o
    objects+=("$object")
    # Without -fopenmp every loop runs on one thread, so that findings repeat.
    $(command -v ccache) clang++ -std=c++20 -O1 -gline-tables-only -fPIC -w -D_GLIBCXX_ASSERTIONS \
        "${sanitizers[@]}" -I. "${includes[@]}" \
        -idirafter "$(dirname "$(g++ -print-file-name=include/omp.h)")" '-D__malloc__(...)=' \
        -c "$source" -o "$object"
done
clang++ "${sanitizers[@]}" "${objects[@]}" -lQt6Core -lQt6Sql -lzip -lz -lopencv_{core,imgproc} \
    -l:libgomp.so.1 -o $out/fuzz_readers

# Adds standard input to the corpus, for the parser that the letter names.
seeds=0
seed() { { printf %s "$1"; cat; } >"$out/corpus/seed-$((++seeds))"; }
for parser in c h; do
    seed $parser < <(printf 'Title;;\r\n\r\nage;kg;town\r\n34;61,5;"K\366ln; ""x"""\r\n51;1.234;\r\n')
    seed $parser < <(printf 'sep=,\na,b\n1,"x\\"\ny"\n2,'"'"'=1\n')
    seed $parser < <(printf '\377\376a\0\t\0b\0\n\0001\0\t\0002\0')
    seed $parser < <(printf 'a,b\n1,2\n' | gzip -n)
done
seed t < <(printf "[de]d. MMMM yyyy HH:mm:ss.zzzXXX\n3. Mai 2021 08:09:10.5+09:00")
seed t < <(printf "'PT'[H'H'][m'M'][s.z'S']\n-1 days +23:59:00")
seed t < <(printf '%s\n%s' '?{2}-[1-9]#%\#' '8:09 PM')
seed e < <(printf '%s\n' 'if(a < 15 and not missing(b), left(`c d`, 2), "x") in ("x", -1e3)' 7 N Köln)
seed e < <(printf '%s\n' 'round(minutes(b - a) / 2 ^ hour(a), 1) != year(b + 3)' '2021-03-06 23:50' 2021-03-07)
seed i < <(printf '\0\0\15\3\0\0\0\1\0\0\0\1\0\0\0\2abcdefgh')
seed n < <(printf "\223NUMPY\1\0\100\0%-64sabcdefghijklmnopqrstuvwx" \
    "{'descr': '>u2', 'fortran_order': True, 'shape': (1, 2, 2, 3)}")
seed x <<<"<w><si><r><t>a_x000A_</t></r></si><numFmt numFmtId='1' formatCode='[h]:mm;0.00'/>
<xf numFmtId='1'/><xf numFmtId='22'/><row r='2'><c r='B2' t='s'><v>0</v></c><c s='1'><v>45000.5</v></c>
<c><f>1</f><v>1e3</v></c><c t='inlineStr'><is><t>x</t></is></c></row><mergeCell ref='A1:A2'/></w>"
for file in "$fixtures"/*.npy; do seed n <"$file"; done
for file in "$fixtures"/arrays/*; do seed z <"$file"; done
for file in "$fixtures"/dicom/*; do seed d <"$file"; done
for file in "$fixtures"/pictures/*; do seed p <"$file"; done

$out/fuzz_readers $out/corpus -max_total_time="${1:-60}" -max_len=4096 -timeout=10 \
    -artifact_prefix=$out/ -print_final_stats=1
