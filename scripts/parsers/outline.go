// Prints what go/ast sees in each file that is named on stdin. See ../compare_outlines.py.
package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"strings"
)

func lastName(called ast.Expr) string {
	switch n := ast.Unparen(called).(type) {
	case *ast.Ident:
		return n.Name
	case *ast.SelectorExpr:
		return n.Sel.Name
	case *ast.IndexExpr:
		return lastName(n.X)
	case *ast.IndexListExpr:
		return lastName(n.X)
	case *ast.StarExpr:
		return lastName(n.X)
	}
	return ""
}

func outline(path string) {
	text, _ := os.ReadFile(path)
	places := token.NewFileSet()
	file, problem := parser.ParseFile(places, path, text, parser.ParseComments)
	if problem != nil {
		return
	}
	row := func(cells ...any) {
		fmt.Print(path)
		for _, cell := range cells {
			fmt.Print("\t", cell)
		}
		fmt.Println()
	}
	word := func(n ast.Node) string {
		return strings.Join(strings.Fields(string(text[n.Pos()-1:n.End()-1])), "")
	}
	function := func(name *ast.Ident, signature *ast.FuncType, doc *ast.CommentGroup) {
		parameters, returns := []string{}, ""
		for _, group := range signature.Params.List {
			written := strings.TrimPrefix(word(group.Type), "...")
			for _, each := range group.Names {
				parameters = append(parameters, each.Name+":"+written+"=")
			}
			if group.Names == nil {
				parameters = append(parameters, ":"+written+"=")
			}
		}
		if signature.Results != nil {
			returns = word(signature.Results)
		}
		row("functions", name.Name, strings.Join(parameters, ","), returns, 0)
		if doc.Text() != "" {
			row("documented", name.Name)
		}
	}
	class := func(name *ast.Ident, members *ast.FieldList, hasFields bool) {
		bases, fields := 0, []string{}
		for _, member := range members.List {
			if member.Names == nil {
				bases++
			}
			for _, each := range member.Names {
				if hasFields {
					fields = append(fields, each.Name)
				}
			}
		}
		row("classes", name.Name, bases, strings.Join(fields, ","))
	}
	row("files")
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ImportSpec:
			name, alias := "", ""
			if n.Name != nil && n.Name.Name == "." {
				name = "*"
			} else if n.Name != nil {
				alias = n.Name.Name
			}
			row("imports", places.PositionFor(n.Pos(), false).Line, strings.Trim(n.Path.Value, "\"`"), name, alias, 0)
		case *ast.CallExpr:
			row("calls", places.PositionFor(n.Pos(), false).Line, lastName(n.Fun), len(n.Args))
		case *ast.FuncDecl:
			function(n.Name, n.Type, n.Doc)
			if n.Name.IsExported() && (n.Recv == nil || token.IsExported(lastName(n.Recv.List[0].Type))) {
				row("public", n.Name.Name)
			}
		case *ast.InterfaceType:
			for _, method := range n.Methods.List {
				if method.Names != nil {
					function(method.Names[0], method.Type.(*ast.FuncType), method.Doc)
				}
			}
		case *ast.TypeSpec:
			if body, is := n.Type.(*ast.StructType); is {
				class(n.Name, body.Fields, true)
			} else if body, is := n.Type.(*ast.InterfaceType); is {
				class(n.Name, body.Methods, false)
			}
		}
		return true
	})
}

func main() {
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		outline(paths.Text())
	}
}
