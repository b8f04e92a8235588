package io.sparktensor.kernels.dialect;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The body of one kernel. Each term is printed once, in the outermost block that knows all that it
 * depends on, so that loops hold only what varies in them.
 */
public final class Code {
  /** A variable that a loop updates. */
  public record Variable(Scalar type, String name) {}

  /** An array of one or more axes. */
  public record Array(Scalar type, String name) {}

  /** Code that reads from one pointer and writes to another. */
  @FunctionalInterface
  public interface Procedure {
    void emit(Code code, Term from, Term to);
  }

  private record Atom(String text, int depth) {}

  private final Dialect dialect;
  private final String title;
  private final StringBuilder procedures = new StringBuilder();
  private final List<StringBuilder> blocks = new ArrayList<>(List.of(new StringBuilder()));
  private final IdentityHashMap<Term, Atom> printed = new IdentityHashMap<>();
  private final Map<String, Atom> byText = new HashMap<>();
  private final IdentityHashMap<Term, Term> widened = new IdentityHashMap<>();
  private int names;

  /** {@code title} is this body's own within its program. */
  public Code(Dialect dialect, String title) {
    this.dialect = dialect;
    this.title = title;
  }

  public String typeName(Scalar type) {
    return dialect.type(type);
  }

  public long statementsInBlock() {
    return blocks.get(depth()).chars().filter(character -> character == ';').count();
  }

  /** Adds a statement as it is. */
  public void line(String statement) {
    line(depth(), statement);
  }

  /** Evaluates source text here and now, and returns its value. */
  public Term evaluate(Scalar type, String expression) {
    return bind(type, declare(depth(), type, expression));
  }

  /** Returns this work-item's number in its OpenCL work-group. */
  public Term placeInGroup() {
    return evaluate(Scalar.INDEX, "(int) get_local_id(0)");
  }

  /** Waits until the whole OpenCL work-group is here, and has written its local memory. */
  public void barrier() {
    line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  /** Returns the name or literal that holds a term's value. */
  public String text(Term term) {
    return atom(term).text();
  }

  public Variable variable(Term initial) {
    return new Variable(initial.type(), declare(depth(), initial.type(), text(initial)));
  }

  /** Returns the variable's present value, which later assignments leave alone. */
  public Term read(Variable variable) {
    return evaluate(variable.type(), variable.name());
  }

  public void assign(Variable variable, Term value) {
    line(variable.name() + " = " + text(value) + ";");
  }

  /** Declares an array of zeros. */
  public Array array(Scalar type, int... lengths) {
    Array array = new Array(type, "a" + names++);
    line(dialect.array(type, array.name(), brackets(Arrays.stream(lengths).boxed())));
    return array;
  }

  /** Declares an array that an OpenCL work-group shares. */
  public Array sharedArray(Scalar type, int... lengths) {
    Array array = new Array(type, "a" + names++);
    line(
        0,
        "__local %s %s%s __attribute__((aligned(16)));"
            .formatted(typeName(type), array.name(), brackets(Arrays.stream(lengths).boxed())));
    return array;
  }

  public Term get(Array array, Term... at) {
    return evaluate(array.type(), cell(array, at));
  }

  public void set(Array array, Term value, Term... at) {
    line(cell(array, at) + " = " + text(value) + ";");
  }

  private String cell(Array array, Term... at) {
    return array.name() + brackets(Arrays.stream(at).map(this::text));
  }

  private static String brackets(Stream<?> entries) {
    return entries.map(entry -> "[" + entry + "]").collect(Collectors.joining());
  }

  /** Loads here and now, which suits memory that the kernel also writes. */
  public Term load(DType dtype, Term pointer, Term index) {
    Term load = Term.load(dtype, pointer, index);
    List<String> parts = List.of(text(pointer), text(addressing(index)));
    return evaluate(load.type(), Objects.requireNonNull(dialect.special(load, parts)));
  }

  public void store(DType dtype, Term pointer, Term index, Term value) {
    line(dialect.store(dtype, text(pointer), text(addressing(index)), text(value)));
  }

  public void loop(Term count, Consumer<Term> body) {
    loop(Term.index(0), count, Term.index(1), body);
  }

  public void loop(Term from, Term below, Term step, Consumer<Term> body) {
    loop("", from, below, step, body);
  }

  /** Asks an OpenCL compiler to unroll the loop. */
  public void unrolled(int count, Consumer<Term> body) {
    loop("#pragma unroll\n", Term.index(0), Term.index(count), Term.index(1), body);
  }

  private void loop(String pragma, Term from, Term below, Term step, Consumer<Term> body) {
    String index = "i" + names++;
    block(
        pragma
            + "for (int %1$s = %2$s; %1$s < %3$s; %1$s += %4$s)"
                .formatted(index, text(from), text(below), text(step)),
        () -> body.accept(bind(Scalar.INDEX, index)));
  }

  /** Repeats {@code body} while a condition holds, which is emitted anew for each round. */
  public void repeatWhile(Supplier<Term> condition, Runnable body) {
    block(
        "for (;;)",
        () -> {
          line("if (!" + text(condition.get()) + ") break;");
          body.run();
        });
  }

  /** Repeats {@code body} for as long as what it returns holds. */
  public void doWhile(Supplier<Term> body) {
    Variable again = variable(Term.integer(Scalar.BOOL, 0));
    block("do", () -> assign(again, body.get()));
    line("while (" + again.name() + ");");
  }

  /** Guards statements. Terms may still be computed outside, so they must be safe there. */
  public void when(Term condition, Runnable body) {
    block("if (" + text(condition) + ")", body);
  }

  /**
   * Runs {@code body} as a procedure of its own, since the JIT leaves a long method to the
   * interpreter. It knows only its two pointers, and reads what it stores by {@link #load} alone.
   */
  public void call(Term from, Term to, Procedure body) {
    Code inner = new Code(dialect, title + "_" + names++);
    body.emit(inner, Term.name(Scalar.POINTER, "from"), Term.name(Scalar.POINTER, "to"));
    procedures.append(
        "static void %1$s(%2$s from, %2$s to) {\n%3$s}\n"
            .formatted(inner.title, typeName(Scalar.POINTER), inner));
    line("%s(%s, %s);".formatted(inner.title, text(from), text(to)));
  }

  /** Returns the procedures that this body calls. */
  public String procedures() {
    return procedures.toString();
  }

  @Override
  public String toString() {
    return blocks.get(0).toString();
  }

  private void block(String header, Runnable body) {
    blocks.add(new StringBuilder());
    body.run();
    StringBuilder inner = blocks.remove(depth());
    line(header + " {");
    blocks.get(depth()).append(inner);
    line("}");
  }

  private int depth() {
    return blocks.size() - 1;
  }

  private void line(int depth, String statement) {
    blocks.get(depth).append("  ".repeat(depth + 1)).append(statement).append('\n');
  }

  private String declare(int depth, Scalar type, String expression) {
    String name = "v" + names++;
    line(depth, dialect.type(type) + " " + name + " = " + expression + ";");
    return name;
  }

  private Term bind(Scalar type, String name) {
    Term term = Term.name(type, name);
    printed.put(term, new Atom(name, depth()));
    return term;
  }

  private Atom atom(Term term) {
    Atom atom = printed.get(term);
    if (atom == null) {
      atom = print(term);
      printed.put(term, atom);
    }
    return atom;
  }

  private Atom print(Term term) {
    if (term.op() == Op.CONSTANT) {
      return new Atom(dialect.constant(term.type(), term.number()), 0);
    }
    if (term.op() == Op.NAME) {
      return new Atom(term.detail().toString(), 0);
    }
    List<Term> parts = term.arguments();
    if (term.op() == Op.LOAD) {
      parts = List.of(parts.get(0), addressing(parts.get(1)));
    }
    List<Atom> arguments = parts.stream().map(this::atom).toList();
    List<String> texts = arguments.stream().map(Atom::text).toList();
    int depth = arguments.stream().mapToInt(Atom::depth).max().orElse(0);
    String special = dialect.special(term, texts);
    String expression = special != null ? special : shared(term, texts);
    return byText.computeIfAbsent(
        term.type() + " " + expression,
        any -> new Atom(declare(depth, term.type(), expression), depth));
  }

  private Term addressing(Term index) {
    return dialect.addressesInLongs() ? widened(index) : index;
  }

  private Term widened(Term index) {
    Term wide = widened.get(index);
    if (wide == null) {
      List<Term> x = index.arguments();
      wide =
          switch (index.op()) {
            case CONSTANT -> Term.integer(Scalar.LONG, index.number());
            case ADD -> widened(x.get(0)).plus(widened(x.get(1)));
            case MULTIPLY -> widened(x.get(0)).times(widened(x.get(1)));
            default -> index.to(Scalar.LONG);
          };
      widened.put(index, wide);
    }
    return wide;
  }

  private String shared(Term term, List<String> x) {
    return switch (term.op()) {
      case NEGATE -> "-" + x.get(0);
      case NOT -> "!" + x.get(0);
      case SELECT -> x.get(0) + " ? " + x.get(1) + " : " + x.get(2);
      case CONVERT -> "(" + dialect.type(term.type()) + ") " + x.get(0);
      case MATH, INTRINSIC -> term.detail() + "(" + String.join(", ", x) + ")";
      default -> x.get(0) + " " + symbol(term.op()) + " " + x.get(1);
    };
  }

  static String symbol(Op op) {
    return switch (op) {
      case ADD, OFFSET -> "+";
      case SUBTRACT -> "-";
      case MULTIPLY -> "*";
      case DIVIDE -> "/";
      case REMAINDER -> "%";
      case LESS -> "<";
      case LESS_OR_EQUAL -> "<=";
      case EQUAL -> "==";
      case AND -> "&";
      case OR -> "|";
      case XOR -> "^";
      case SHIFT_LEFT -> "<<";
      case SHIFT_RIGHT -> ">>";
      default -> throw new IllegalArgumentException(op + " was left unbound");
    };
  }
}
