// Prints what the JDK's parser sees in each file that is named on stdin. See ../compare_outlines.py.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Collectors;
import javax.lang.model.element.Modifier;
import javax.tools.*;

public class Outline extends TreePathScanner<Void, Void> {
  String path, text;
  CompilationUnitTree file;
  Trees trees;

  public static void main(String[] arguments) throws IOException {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, null);
    for (var path : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
      var problems = new DiagnosticCollector<JavaFileObject>();
      var task = (JavacTask) compiler.getTask(null, files, problems, null, null, files.getJavaFileObjects(path));
      var outline = new Outline();
      outline.file = task.parse().iterator().next();
      if (!problems.getDiagnostics().isEmpty()) continue;
      outline.path = path;
      outline.text = Files.readString(Path.of(path));
      outline.trees = Trees.instance(task);
      outline.row("files");
      outline.scan(outline.file, null);
    }
  }

  void row(Object... cells) {
    System.out.println(path + Arrays.stream(cells).map(cell -> "\t" + cell).collect(Collectors.joining()));
  }

  int start(Tree node) {
    return (int) trees.getSourcePositions().getStartPosition(file, node);
  }

  long line(Tree node) {
    return file.getLineMap().getLineNumber(start(node));
  }

  String word(Tree node) {
    if (node == null) return "";
    return text.substring(start(node), (int) trees.getSourcePositions().getEndPosition(file, node)).replaceAll("\\s|\\.{3}", "");
  }

  static String lastName(Tree node) {
    if (node instanceof ParameterizedTypeTree generic) return lastName(generic.getType());
    return node instanceof MemberSelectTree member ? member.getIdentifier().toString() : node.toString();
  }

  boolean isPublic(TreePath at) {
    if (at.getLeaf() instanceof CompilationUnitTree) return true;
    if (!(at.getLeaf() instanceof ClassTree || at.getLeaf() instanceof MethodTree)) return false;
    var flags = (at.getLeaf() instanceof ClassTree type ? type.getModifiers() : ((MethodTree) at.getLeaf()).getModifiers()).getFlags();
    var around = at.getParentPath().getLeaf().getKind();
    var isImplied = (around == Tree.Kind.INTERFACE || around == Tree.Kind.ANNOTATION_TYPE) && !flags.contains(Modifier.PRIVATE);
    return (isImplied || flags.contains(Modifier.PUBLIC)) && isPublic(at.getParentPath());
  }

  public Void visitImport(ImportTree node, Void nothing) {
    var name = (MemberSelectTree) node.getQualifiedIdentifier();
    row("imports", line(node), name.getExpression(), name.getIdentifier(), "", 0);
    return null;
  }

  public Void visitMethodInvocation(MethodInvocationTree node, Void nothing) {
    row("calls", line(node), lastName(node.getMethodSelect()), node.getArguments().size());
    return super.visitMethodInvocation(node, nothing);
  }

  public Void visitNewClass(NewClassTree node, Void nothing) {
    // The parser makes up a `new` for each constant of an enum.
    var isConstant = getCurrentPath().getParentPath().getLeaf() instanceof VariableTree constant
        && trees.getSourcePositions().getEndPosition(file, constant.getType()) < 0 && constant.getType() != null;
    if (!isConstant) row("calls", line(node), lastName(node.getIdentifier()), node.getArguments().size());
    return super.visitNewClass(node, nothing);
  }

  public Void visitMethod(MethodTree node, Void nothing) {
    var owner = (ClassTree) getCurrentPath().getParentPath().getLeaf();
    var name = node.getReturnType() == null ? owner.getSimpleName() : node.getName();
    var written = node.getParameters().stream().filter(each -> start(each) > start(node));
    var parameters = written.map(each -> each.getName() + ":" + word(each.getType()) + "=").collect(Collectors.joining(","));
    var annotations = node.getModifiers().getAnnotations();
    row("functions", name, parameters, word(node.getReturnType()), annotations.size());
    if (isPublic(getCurrentPath())) row("public", name);
    if (trees.getDocComment(getCurrentPath()) != null) row("documented", name);
    if (annotations.stream().anyMatch(each -> lastName(each.getAnnotationType()).matches("(Parameterized)?Test"))) row("tests", name);
    return super.visitMethod(node, nothing);
  }

  public Void visitClass(ClassTree node, Void nothing) {
    var fields = node.getMembers().stream().filter(VariableTree.class::isInstance).map(each -> ((VariableTree) each).getName());
    var bases = node.getImplementsClause().size() + (node.getExtendsClause() == null ? 0 : 1);
    if (!node.getSimpleName().isEmpty()) row("classes", node.getSimpleName(), bases, fields.collect(Collectors.joining(",")));
    return super.visitClass(node, nothing);
  }
}
