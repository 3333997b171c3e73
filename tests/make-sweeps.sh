#!/bin/sh
# Writes sweeps/DATE/HOST.txt: five nights of eight MI300X nodes, for the manual's examples.
#   n2 loses a DIMM on the 2nd.       n3 loses a card on the 3rd.
#   n5's rocminfo crashes on the 5th. n7 is not heard from after the 1st.
set -eu
dump=$(dirname "$0")/../corpus/mi300x-node/rocminfo.txt

rocminfo_of() {
  case $1 in
    n2@0[2-5]) sed 's/1189051864(0x46df7dd8)/1089964440(0x40f78998)/' "$dump" ;;
    n3@0[3-5]) sed '/^Agent 10 /,/^\*\*\* Done/{/Done/!d;}' "$dump" ;;
    n5@05) echo 'Segmentation fault (core dumped)' ;;
    *) cat "$dump" ;;
  esac
}

for day in 01 02 03 04 05; do
  mkdir -p "sweeps/2026-03-$day"
  for node in 1 2 3 4 5 6 7 8; do
    case n$node@$day in n7@0[2-5]) continue ;; esac
    # The node's number goes into each UUID, so that no two nodes have the same card.
    rocminfo_of "n$node@$day" | sed "/Uuid:/s/GPU-./GPU-$node/" >"sweeps/2026-03-$day/n$node.txt"
  done
done
