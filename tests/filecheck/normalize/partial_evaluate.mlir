// RUN: pullback-opt %s -p partial-evaluate | filecheck %s

!real = tensor<f64>
!int = tensor<i64>
!list = !graph.adt<@List>
!function = (!real) -> !real

graph.data @List { Nil(), Cons(!real, !list) }

func.func private @power(%x: !real, %n: !int) -> !real {
  %one = graph.constant dense<1> : !int
  %done = graph.less_equal %n, %one : (!int, !int) -> tensor<i1>
  %y = graph.if %done -> !real {
    graph.yield %x : !real
  } else {
    %m = graph.subtract %n, %one : (!int, !int) -> !int
    %rest = func.call @power(%x, %m) : (!real, !int) -> !real
    %y = graph.multiply %rest, %x : (!real, !real) -> !real
    graph.yield %y : !real
  }
  func.return %y : !real
}

func.func private @fold(%f: !function, %total: !real, %l: !list) -> !real {
  %y = graph.match %l : !list -> !real
  case Cons(%head: !real, %tail: !list) {
    %term = graph.apply %f(%head) : (!real) -> !real
    %sum = graph.add %total, %term : (!real, !real) -> !real
    %rest = func.call @fold(%f, %sum, %tail) : (!function, !real, !list) -> !real
    graph.yield %rest : !real
  }
  case _ {
    graph.yield %total : !real
  }
  func.return %y : !real
}

// CHECK-LABEL: @known_arguments_unfold_recursion
// CHECK-NEXT:    %0 = graph.multiply %x, %x
// CHECK-NEXT:    %1 = graph.multiply %0, %x
// CHECK-NEXT:    func.return %1
func.func @known_arguments_unfold_recursion(%x: !real) -> !real {
  %three = graph.constant dense<3> : !int
  %y = func.call @power(%x, %three) : (!real, !int) -> !real
  func.return %y : !real
}

// CHECK-LABEL: @unknown_arguments_do_not_peel_it
// CHECK-NEXT:    graph.constant dense<2.0>
// CHECK-NEXT:    func.call @power
// CHECK-NEXT:    func.return
func.func @unknown_arguments_do_not_peel_it(%n: !int) -> !real {
  %two = graph.constant dense<2.0> : !real
  %y = func.call @power(%two, %n) : (!real, !int) -> !real
  func.return %y : !real
}

// CHECK-LABEL: @known_list_and_closure
// CHECK-NEXT:    %0 = graph.exp %x
// CHECK-NEXT:    %1 = graph.add %x, %0
// CHECK-NEXT:    func.return %1
func.func @known_list_and_closure(%x: !real) -> !real {
  %f = graph.lambda (%t: !real) -> !real {
    %e = graph.exp %t : (!real) -> !real
    graph.yield %e : !real
  }
  %nil = graph.construct @List::@Nil() : () -> !list
  %l = graph.construct @List::@Cons(%x, %nil) : (!real, !list) -> !list
  %y = func.call @fold(%f, %x, %l) : (!function, !real, !list) -> !real
  func.return %y : !real
}

// CHECK-LABEL: @tail_recursion_is_a_loop_with_the_closure_inlined
// CHECK-NOT:     graph.lambda
// CHECK:         graph.while
// CHECK:           graph.is
// CHECK:           graph.unpack
// CHECK-NEXT:      graph.exp
// CHECK-NOT:     func.call
// CHECK:         func.return
func.func @tail_recursion_is_a_loop_with_the_closure_inlined(%x: !real, %l: !list) -> !real {
  %f = graph.lambda (%t: !real) -> !real {
    %e = graph.exp %t : (!real) -> !real
    graph.yield %e : !real
  }
  %y = func.call @fold(%f, %x, %l) : (!function, !real, !list) -> !real
  func.return %y : !real
}

// CHECK-LABEL: @a_local_reference_becomes_a_carry
// CHECK-NOT:     graph.ref
// CHECK:         %[[Y:.*]] = graph.for %{{.*}} to %n (%{{.*}} = %x)
// CHECK-NOT:     graph.ref
// CHECK:         func.return %[[Y]]
func.func @a_local_reference_becomes_a_carry(%x: !real, %n: !int) -> !real {
  %zero = graph.constant dense<0> : !int
  %cell = graph.ref_create %x : (!real) -> !graph.ref<!real>
  graph.for %i = %zero to %n () : () {
    %old = graph.ref_read %cell : (!graph.ref<!real>) -> !real
    %new = graph.sin %old : (!real) -> !real
    graph.ref_write %cell, %new : (!graph.ref<!real>, !real) -> ()
    graph.yield
  }
  %y = graph.ref_read %cell : (!graph.ref<!real>) -> !real
  func.return %y : !real
}

// CHECK-LABEL: @an_escaping_reference_stays
// CHECK-NEXT:    graph.ref_create
func.func @an_escaping_reference_stays(%x: !real) -> !graph.ref<!real> {
  %cell = graph.ref_create %x : (!real) -> !graph.ref<!real>
  func.return %cell : !graph.ref<!real>
}
