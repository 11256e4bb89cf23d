// Package syntax parses Lua 5.4 source into a tree in which every name is bound to its
// declaration and every goto to its label. A tree is read-only once Parse has returned it.
package syntax

// Span locates a node: bytes Start to End (exclusive) of Chunk.Source, on lines Line to EndLine.
type Span struct {
	Start, End    int
	Line, EndLine int
}

// Where returns the span itself, so that embedding a Span makes a Node.
func (s Span) Where() Span { return s }

// Node is an expression, a statement or a block.
type Node interface{ Where() Span }

// Expr is an expression.
type Expr interface {
	Node
	expr()
}

// Stat is a statement.
type Stat interface {
	Node
	stat()
}

// Chunk is one parsed source text.
type Chunk struct {
	Name   string // as for load: "@file", "=name" or the text itself
	Source string
	Main   *Function
	Env    *Local // the _ENV that the chunk receives from outside; its Owner is nil
}

// Text returns the source of a node of this chunk.
func (c *Chunk) Text(n Node) string {
	at := n.Where()
	return c.Source[at.Start:at.End]
}

// Attribute is what follows a local's name in angle brackets.
type Attribute uint8

// The attributes of a local.
const (
	Plain Attribute = iota
	Const
	Close
)

// Local is the declaration of a local variable or parameter.
type Local struct {
	Span
	Name      string
	Owner     *Function
	Value     Expr // the expression written for it in its declaration, if any
	Attribute Attribute
	Captured  bool // an inner function uses it
	Assigned  bool // it is the target of an assignment after its declaration
}

// Block is a sequence of statements with a scope of its own.
type Block struct {
	Span
	Stats []Stat
}

// Expressions.
type (
	// Nil is the literal nil.
	Nil struct{ Span }
	// Bool is true or false.
	Bool struct {
		Span
		Value bool
	}
	// Integer is a numeral that Lua reads as an integer.
	Integer struct {
		Span
		Value int64
	}
	// Float is any other numeral.
	Float struct {
		Span
		Value float64
	}
	// String is a string literal, or the name in a.name, a:name() or {name = v}.
	String struct {
		Span
		Value string
	}
	// Vararg is "...".
	Vararg struct{ Span }
	// Name is a variable. For a global, Local is nil and Env is the _ENV in scope.
	Name struct {
		Span
		Name  string
		Local *Local
		Env   *Local
	}
	// Index is Object[Key] or Object.Key.
	Index struct {
		Span
		Object, Key Expr
	}
	// Call is Callee(Args) or Callee:Method(Args).
	Call struct {
		Span
		Callee   Expr
		Method   *String
		Args     []Expr
		ArgsLine int // where the arguments open
	}
	// Paren is an expression in parentheses, which has exactly one value.
	Paren struct {
		Span
		Inner Expr
	}
	// Unary is Op Operand.
	Unary struct {
		Span
		Op      Operator
		Operand Expr
	}
	// Binary is Left Op Right.
	Binary struct {
		Span
		Op          Operator
		OpLine      int
		Left, Right Expr
	}
	// Table is a table constructor.
	Table struct {
		Span
		Fields []Field
	}
	// Function is a function body. A method's Params begin with self.
	Function struct {
		Span
		Params   []*Local
		IsVararg bool
		Body     *Block
	}
)

// Field is one entry of a constructor. Key is nil for a list item.
type Field struct{ Key, Value Expr }

// Statements.
type (
	// Declare is "local Names = Values".
	Declare struct {
		Span
		Names  []*Local
		Values []Expr
	}
	// LocalFunction is "local function Name ...".
	LocalFunction struct {
		Span
		Name     *Local
		Function *Function
	}
	// FunctionStat is "function Target ...", where Target is a Name or a chain of Index.
	FunctionStat struct {
		Span
		Target   Expr
		IsMethod bool
		Function *Function
	}
	// Assign is "Targets = Values"; each target is a Name or an Index.
	Assign struct {
		Span
		Targets, Values []Expr
	}
	// CallStat is a call whose results are dropped.
	CallStat struct {
		Span
		Call *Call
	}
	// Do is "do Body end".
	Do struct {
		Span
		Body *Block
	}
	// While is "while Cond do Body end".
	While struct {
		Span
		Cond Expr
		Body *Block
	}
	// Repeat is "repeat Body until Cond"; Cond sees the locals of Body.
	Repeat struct {
		Span
		Body *Block
		Cond Expr
	}
	// If is a chain of if and elseif clauses. Else may be nil.
	If struct {
		Span
		Clauses []Clause
		Else    *Block
	}
	// NumericFor is "for Name = First, Limit, Step do Body end". Step may be nil.
	NumericFor struct {
		Span
		Name               *Local
		First, Limit, Step Expr
		Body               *Block
	}
	// GenericFor is "for Names in Values do Body end".
	GenericFor struct {
		Span
		Names  []*Local
		Values []Expr
		Body   *Block
	}
	// Return is "return Values".
	Return struct {
		Span
		Values []Expr
	}
	// Break is "break".
	Break struct{ Span }
	// Goto is "goto Name".
	Goto struct {
		Span
		Name  string
		Label *Label
	}
	// Label is "::Name::".
	Label struct {
		Span
		Name string
		// Scope is the innermost local of this function that is in scope at the label, if any.
		// The locals of a block are out of scope at a label that ends it.
		Scope *Local
	}
)

// Clause is one condition of an If and the block that it guards.
type Clause struct {
	Cond     Expr
	ThenLine int
	Body     *Block
}

func (*Nil) expr()      {}
func (*Bool) expr()     {}
func (*Integer) expr()  {}
func (*Float) expr()    {}
func (*String) expr()   {}
func (*Vararg) expr()   {}
func (*Name) expr()     {}
func (*Index) expr()    {}
func (*Call) expr()     {}
func (*Paren) expr()    {}
func (*Unary) expr()    {}
func (*Binary) expr()   {}
func (*Table) expr()    {}
func (*Function) expr() {}

func (*Declare) stat()       {}
func (*LocalFunction) stat() {}
func (*FunctionStat) stat()  {}
func (*Assign) stat()        {}
func (*CallStat) stat()      {}
func (*Do) stat()            {}
func (*While) stat()         {}
func (*Repeat) stat()        {}
func (*If) stat()            {}
func (*NumericFor) stat()    {}
func (*GenericFor) stat()    {}
func (*Return) stat()        {}
func (*Break) stat()         {}
func (*Goto) stat()          {}
func (*Label) stat()         {}
