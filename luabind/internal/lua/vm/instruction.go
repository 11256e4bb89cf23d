package vm

import lua "github.com/yuin/gopher-lua"

// An Instruction works on the registers A, B and C. N is a count, or how many instructions a jump passes over.
// It carries its constant, so a function has no list of those.
type Instruction struct {
	Code    Opcode
	A, B, C uint8
	N       int32
	K       lua.LValue
}

// An Opcode says what an instruction does. Below, "C or K" is K if there is one, and else register C.
type Opcode uint8

// AllValues in N stands for as many values as there are. They end at the top of the stack.
const AllValues = lua.MultRet

const (
	OpEnter      Opcode = iota // stands first in each function, and never runs
	OpMove                     // A = B
	OpConstant                 // A = K
	OpNil                      // N registers from A = nil
	OpFalseSkip                // A = false, and skip an instruction
	OpGetUpvalue               // A = upvalue B
	OpSetUpvalue               // upvalue B = A
	OpGetGlobal                // A = (upvalue B)[K], where K is a name; C is 1 for _ENV
	OpSetGlobal                // (upvalue A)[K] = C
	OpGetField                 // A = B[K]
	OpSetField                 // A[K] = C
	OpGetIndex                 // A = B[C or K]
	OpGetOuter                 // A = (upvalue B)[C or K]
	OpSetIndex                 // A[B] = C or K
	OpMethod                   // A, A+1 = B[K], B

	OpTable  // A = a table with room for N items and B other keys
	OpItems  // store the B registers after A in it, after its first N items; if C is 1, all up to the top
	OpList   // A = a list of the B registers from A
	OpRecord // A = a table of the shape K, with the B registers from A

	// A = B op (C or K), in the order of Op.
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpMod
	OpPow
	OpNegate
	OpFloorDiv
	OpAnd
	OpOr
	OpXor
	OpShiftLeft
	OpShiftRight
	OpInvert

	OpNot    // A = not B
	OpLength // A = #B
	OpConcat // A = the C registers from B, joined

	OpJump // forward
	OpLoop // backward; A registers are in use
	// These jump forward if the result of A op (B or K) is C.
	OpEqual
	OpLess
	OpLessEqual
	OpGreater
	OpGreaterEqual
	OpTest    // jump if the truth of A is C
	OpTestSet // if the truth of B is C, A = B and jump

	OpForStart   // check a numeric for in A to A+3, and jump if it makes no pass
	OpForNext    // jump if it makes another
	OpEachStart  // mark the closing value of a generic for in A to A+3, and jump to its OpEachCall
	OpEachCall   // the B variables from A+4 = the iterator's results; it may jump as OpEachResult does
	OpEachResult // jump if there are any; B is the same

	OpCall      // N registers from A = A(the B registers after it); if C is 1, all up to the top
	OpTailCall  // the same in place of the caller. A Go function is called plainly, so an OpReturn follows
	OpReturn    // return N registers from A
	OpVararg    // N registers from A = ...
	OpClosure   // A = a function of child N
	OpMarkClose // A is the <close> variable K
	OpClose     // close the upvalues and <close> variables from A up
	OpProbe     // tell the function's Prober the number N, and the B registers from A
)

// allCodes masks an opcode.
const allCodes Opcode = 63

// Opcode returns the instruction that applies op.
func (op Op) Opcode() Opcode { return OpAdd + Opcode(op) }

// event returns the metamethod that an instruction may call, without its underscores, or "".
func (code Opcode) event() string {
	switch code {
	case OpGetGlobal, OpGetField, OpGetIndex, OpGetOuter, OpMethod:
		return "index"
	case OpSetGlobal, OpSetField, OpSetIndex:
		return "newindex"
	case OpLength:
		return "len"
	case OpConcat:
		return "concat"
	case OpEqual:
		return "eq"
	case OpLess, OpGreater:
		return "lt"
	case OpLessEqual, OpGreaterEqual:
		return "le"
	case OpClose:
		return "close"
	}
	if OpAdd <= code && code <= OpInvert {
		return Op(code - OpAdd).Event()[2:]
	}
	return ""
}

// mayNest reports whether rare may call a metamethod from Go for the instruction, and not through a frame.
func (code Opcode) mayNest() bool {
	return code == OpConcat || code == OpClose || OpEqual <= code && code <= OpGreaterEqual
}

// operand returns K if the instruction has one, and else a register.
func (in *Instruction) operand(registers []lua.LValue, index uint8) *lua.LValue {
	if in.K != nil {
		return &in.K
	}
	return &registers[index]
}
