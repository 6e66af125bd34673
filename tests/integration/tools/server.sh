# A stand-in MCP server on standard input and output. Its first argument chooses the fault.
# It logs what it sees in the folder $LOGS, in files named after its second argument.
mode=$1
log=$LOGS/$2
PATH=/usr/bin:/bin
echo $$ >>"$log.pids"
{ pwd; env; } >"$log.env"

answer() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
refuse() { answer '"error":{"code":'"$1"',"message":"'"$2"'"}'; }

case $mode in
crash) printf '\033[31mError: no database; tried %s and %s\033[0m\n' "$PLANTED" "$*" >&2; exit 3 ;;
hang | grandchild)
    # Both ignore the polite signal, and the grandchild outlives its parent.
    trap '' TERM
    sleep 300 &
    echo $! >>"$log.pids"
    if [ "$mode" = hang ]; then wait; fi
    ;;
banner) echo "Welcome aboard $PLANTED"; echo '{"level":"info"}' ;;
endless-lines) exec yes ;;
endless-line) exec cat /dev/zero ;;
slow-start) sleep 2.2 ;;
esac
echo "standard error is no fault" >&2

while read -r line; do
    echo "$line" >>"$log.messages"
    id=${line#*\"id\":}
    id=${id%%,*}
    case $mode:$line in
    modern*:*'"initialize"'*) refuse -32022 "unsupported version"; has_seen_legacy=yes ;;
    modern*:*server/discover*)
        [ -z "$has_seen_legacy" ] || exit 1
        answer '"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}'
        ;;
    *server/discover*) exit 1 ;;
    ancient:*'"initialize"'*) answer '"result":{"protocolVersion":"1999-01-01","capabilities":{}}' ;;
    no-tools:*'"initialize"'*) answer '"result":{"protocolVersion":"2025-06-18","capabilities":{}}' ;;
    *'"initialize"'*)
        answer '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"stand-in'"$PLANTED"'","version":"1"}}'
        ;;
    no-tools:*tools/list*) refuse -32601 "no such method" ;;
    list-fails:*tools/list*) refuse -32603 "cannot load tools $PLANTED" ;;
    list-hangs:*tools/list*) ;;
    endless-pages:*tools/list*) answer '"result":{"tools":[],"nextCursor":"more"}' ;;
    *tools/list*cursor*) answer '"result":{"tools":[{"name":"c"}]}' ;;
    *empty-cursor:*tools/list*) answer '"result":{"tools":[{"name":"a"}],"nextCursor":""}' ;;
    *tools/list*)
        if [ "$mode" = slow ]; then sleep 2.2; fi
        echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
        echo '{"jsonrpc":"2.0","id":'"$id"',"method":"ping"}'
        answer '"result":{"tools":[{"name":"a"},{"name":"b"}],"nextCursor":"2"}'
        ;;
    esac
done
