#!/bin/sh
# Writes sweeps/DATE/HOST.txt: five nights of eight MI300X nodes, for the manual's examples.
# The fifth night is today's.
#   n2 loses a DIMM on the 2nd night.   n3 loses a card on the 3rd.
#   n5's rocminfo crashes on the 5th.   n7 is not heard from after the 2nd.
set -eu
dump=$(dirname "$0")/../corpus/mi300x-node/rocminfo.txt

rocminfo_of() {
  case $1 in
    n2@[2-5]) sed 's/1189051864(0x46df7dd8)/1089964440(0x40f78998)/' "$dump" ;;
    n3@[3-5]) sed '/^Agent 10 /,/^\*\*\* Done/{/Done/!d;}' "$dump" ;;
    n5@5) echo 'Segmentation fault (core dumped)' ;;
    *) cat "$dump" ;;
  esac
}

today=$(date +%s)
for night in 1 2 3 4 5; do
  second=$((today - (5 - night) * 86400))
  # The first form is GNU's, and the second that of macOS and the BSDs.
  day=$(date -u -d "@$second" +%F 2>/dev/null || date -u -r "$second" +%F)
  mkdir -p "sweeps/$day"
  for node in 1 2 3 4 5 6 7 8; do
    case n$node@$night in n7@[3-5]) continue ;; esac
    # The node's number goes into each UUID, so that no two nodes have the same card.
    rocminfo_of "n$node@$night" | sed "/Uuid:/s/GPU-./GPU-$node/" >"sweeps/$day/n$node.txt"
  done
done
