package syntax

// Walk calls visit for n and then, unless visit returns false, for each node under n in source
// order. A declaration is visited as a *Local.
func Walk(n Node, visit func(Node) bool) {
	if !visit(n) {
		return
	}
	switch n := n.(type) {
	case *Block:
		walkAll(visit, n.Stats...)
	case *Index:
		walkAll(visit, n.Object, n.Key)
	case *Call:
		Walk(n.Callee, visit)
		if n.Method != nil {
			Walk(n.Method, visit)
		}
		walkAll(visit, n.Args...)
	case *Paren:
		Walk(n.Inner, visit)
	case *Unary:
		Walk(n.Operand, visit)
	case *Binary:
		walkAll(visit, n.Left, n.Right)
	case *Table:
		for _, field := range n.Fields {
			walkAll(visit, field.Key, field.Value)
		}
	case *Function:
		walkAll(visit, n.Params...)
		Walk(n.Body, visit)
	case Stat:
		walkStat(n, visit)
	}
}

func walkStat(s Stat, visit func(Node) bool) {
	switch s := s.(type) {
	case *Declare:
		walkAll(visit, s.Names...)
		walkAll(visit, s.Values...)
	case *LocalFunction:
		walkAll[Node](visit, s.Name, s.Function)
	case *FunctionStat:
		walkAll[Node](visit, s.Target, s.Function)
	case *Assign:
		walkAll(visit, s.Targets...)
		walkAll(visit, s.Values...)
	case *CallStat:
		Walk(s.Call, visit)
	case *Do:
		Walk(s.Body, visit)
	case *While:
		walkAll[Node](visit, s.Cond, s.Body)
	case *Repeat:
		walkAll[Node](visit, s.Body, s.Cond)
	case *If:
		for _, clause := range s.Clauses {
			walkAll[Node](visit, clause.Cond, clause.Body)
		}
		if s.Else != nil {
			Walk(s.Else, visit)
		}
	case *NumericFor:
		walkAll[Node](visit, s.Name, s.First, s.Limit, s.Step, s.Body)
	case *GenericFor:
		walkAll(visit, s.Names...)
		walkAll(visit, s.Values...)
		Walk(s.Body, visit)
	case *Return:
		walkAll(visit, s.Values...)
	}
}

func walkAll[N Node](visit func(Node) bool, nodes ...N) {
	for _, n := range nodes {
		if Node(n) != nil {
			Walk(n, visit)
		}
	}
}
