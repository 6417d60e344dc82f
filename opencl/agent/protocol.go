package agent

// The variables through which a run's settings reach the agent.
const (
	EnvSession     = "CLSCOPE_SESSION"
	EnvSocket      = "CLSCOPE_SOCKET"
	EnvLeftOut     = "CLSCOPE_LEFT_OUT"
	EnvWindowStart = "CLSCOPE_WINDOW_START"
	EnvWindowEnd   = "CLSCOPE_WINDOW_END"
	EnvCallSites   = "CLSCOPE_CALL_SITES"
	EnvByLine      = "CLSCOPE_BY_LINE"
	EnvTell        = "CLSCOPE_TELL"
)

// The agent's symbols on which a debugger stops.
const (
	// CallSymbolPrefix and a function's name are entered once for each of the program's calls, with its arguments.
	CallSymbolPrefix = "traced_"
	// FailureSymbol is entered after a call has failed, with the function's number and the status.
	FailureSymbol = "call_failed"
)

// ChannelVersion is the version of the messages on the socket.
const ChannelVersion = 1

// The kinds of message. Each message is a kind and a value, as two 32-bit numbers.
const (
	MessageHello   = iota + 1 // from an agent, with ChannelVersion
	MessagePause              // to an agent with a number, or from a client with ChannelVersion
	MessageResume             // likewise
	MessageDone               // the answer to the two above, with the same value
	MessageStopped            // from an agent that can record no more, with an errno
	MessageLoaded             // from an agent that has just been loaded, with ChannelVersion; the owner then hangs up
	MessageCall               // from an agent, at the start of each call that it tells; the last in a packet may bring a socket
	MessageResults            // to an agent, with the number of a held dispatch whose file now has its results
	MessageRunHeld            // to an agent, with the number of a held dispatch that the device is to run
	MessagePrint              // to an agent, followed by up to MaxPrinted bytes for the program's standard output
	MessageAsk                // to an agent, whose own thread is to begin a conversation about the function AskedFor
)

type message struct{ Kind, Value uint32 }
