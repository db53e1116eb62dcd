// Prints what the packages in the given folders export, without the names of parameters.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"strings"
)

func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var all []string
	for _, field := range fields.List {
		for i := 0; i == 0 || i < len(field.Names); i++ {
			all = append(all, types.ExprString(field.Type))
		}
	}
	return strings.Join(all, ", ")
}

func printFunction(pkg string, f *ast.FuncDecl) {
	name := f.Name.Name
	if receiver := typesOf(f.Recv); receiver != "" {
		if !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return
		}
		name = "(" + receiver + ")." + name
	}
	if f.Type.TypeParams != nil {
		name += "[" + typesOf(f.Type.TypeParams) + "]"
	}
	fmt.Printf("%s.%s(%s) -> (%s)\n", pkg, name, typesOf(f.Type.Params), typesOf(f.Type.Results))
}

func printType(name string, definition ast.Expr) {
	switch t := definition.(type) {
	case *ast.StructType:
		fmt.Println(name, "struct")
		for _, field := range t.Fields.List {
			for _, fieldName := range field.Names {
				fmt.Println(name+"."+fieldName.Name, types.ExprString(field.Type))
			}
		}
	case *ast.InterfaceType:
		fmt.Println(name, "interface")
		for _, member := range t.Methods.List {
			for _, term := range strings.Split(types.ExprString(member.Type), " | ") {
				fmt.Println(name, "has", member.Names, term)
			}
		}
	default:
		fmt.Println(name, types.ExprString(t))
	}
}

func printFile(file *ast.File) {
	pkg := file.Name.Name
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			printFunction(pkg, n)
		case *ast.TypeSpec:
			printType(pkg+"."+n.Name.Name, n.Type)
		case *ast.ValueSpec:
			for i, name := range n.Names {
				fact := pkg + "." + name.Name
				if n.Type != nil {
					fact += " " + types.ExprString(n.Type)
				}
				if i < len(n.Values) {
					fact += " = " + types.ExprString(n.Values[i])
				}
				fmt.Println(fact)
			}
		default:
			return true
		}
		return false
	})
}

func main() {
	for _, folder := range os.Args[1:] {
		packages, err := parser.ParseDir(token.NewFileSet(), folder, nil, 0)
		if err != nil {
			log.Fatal(err)
		}
		for _, pkg := range packages {
			for _, file := range pkg.Files {
				printFile(file)
			}
		}
	}
}
