/**
 * SQL scalar expressions. {@link Expressions#compile} parses the text with the ANTLR grammar {@code
 * Sql.g4} ({@code ExpressionParser}), converts the parse tree to a syntax tree ({@code
 * SyntaxTreeBuilder}), and type-checks that into an evaluator ({@code ExpressionCompiler}).
 * Function names resolve through a {@link ScalarFunctionRegistry}.
 */
@NullMarked
package dev.tandem.features.expression;

import org.jspecify.annotations.NullMarked;
