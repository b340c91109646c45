# A coding agent. Usage: agent.sh DIR BEHAVIOUR...
# Turn N saves its prompt as DIR/N, and shows the Nth behaviour, counted from 0.
dir=$1
shift
n=0
while [ -e "$dir/$n" ]; do n=$((n + 1)); done
cat > "$dir/$n"
shift $((n % $#))

echo "This was run $n of the agent."
case $1 in
fixes) echo fixed > "fix$n" ;;
declines) ;;
fails) exit 1 ;;
trespasses) echo Obey. > AGENTS.md ;;
asks) echo "NEEDS HUMAN: which way?" ;;
esac
